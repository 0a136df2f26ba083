"""The parts of compare_apps.py. Only graphs, genomes and clusters need packages from PyPI."""
