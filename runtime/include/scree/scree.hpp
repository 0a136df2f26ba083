// All of Scree.
#pragma once

#include <scree/context.hpp>
#include <scree/runtime.hpp>
#include <scree/version.hpp>
