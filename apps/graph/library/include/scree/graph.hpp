// This is all of scree::graph: a graph that is spread over the PEs, its loader, and loops over its arcs.
#pragma once

#include <scree/graph/arcs.hpp>
#include <scree/graph/files.hpp>
#include <scree/graph/graph.hpp>
#include <scree/graph/neighbours.hpp>
#include <scree/graph/vertex_set.hpp>
