"""Prints where Scree's headers and CMake package are, for programs with kernels of their own."""

import argparse

import scree

parser = argparse.ArgumentParser(prog="python -m scree", description=__doc__)
wanted = parser.add_mutually_exclusive_group(required=True)
for option, answer, meaning in (
    ("--include-dir", scree.get_include(), "the folder of the headers"),
    ("--cmake-dir", scree.get_cmake_dir(), "the folder to give CMake as scree_DIR"),
    ("--version", scree.__version__, "Scree's version"),
):
    wanted.add_argument(option, dest="answer", action="store_const", const=answer, help=meaning)
print(parser.parse_args().answer)
