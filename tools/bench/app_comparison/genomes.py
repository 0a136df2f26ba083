"""Compares scree-kmer with KMC and BCALM, each as a whole process."""

from pathlib import Path

import numpy as np

from compare import last_match

from .bench import PES, Bench, require_agreement
from .cases import Turn

K, READ_LENGTH = 31, 150
LETTERS = np.frombuffer(b"ACGT", np.uint8)


def make_reads(path: Path, seed: int) -> None:
    """The reads have 100 M bases, and cover both strands of a genome 30 times, with 1% errors."""
    random = np.random.default_rng(seed)
    genome = random.integers(0, 4, 3_333_333, np.uint8)
    starts = random.integers(0, len(genome) - READ_LENGTH, len(genome) // 5)
    reads = np.lib.stride_tricks.sliding_window_view(genome, READ_LENGTH)[starts]
    flipped = random.random(len(reads)) < 0.5
    reads[flipped] = 3 - reads[flipped, ::-1]
    bases = reads.reshape(-1)
    wrong = random.integers(0, reads.size, reads.size // 100)
    bases[wrong] = (bases[wrong] + random.integers(1, 4, len(wrong))) & 3
    qualities = b"I" * READ_LENGTH
    path.write_bytes(b"".join(b"@r\n%s\n+\n%s\n" % (read.tobytes(), qualities) for read in LETTERS[reads]))


def make_genome(path: Path, seed: int) -> None:
    lines = LETTERS[np.random.default_rng(seed).integers(0, 4, 4_000_000)].reshape(-1, 80)
    path.write_bytes(b">genome\n" + b"".join(line.tobytes() + b"\n" for line in lines))


def kmers(bench: Bench) -> Turn:
    reads = bench.input("reads.fq", make_reads)
    report, ours = bench.scree("scree-kmer", "count", reads, "-k", K)
    output, theirs = bench.run(
        "kmc", f"-k{K}", "-ci1", "-cs65535", f"-t{PES}", "-m2", "-hp", reads, "kmc", "."
    )
    distinct = int(last_match(r"unique k-mers +: +(\d+)", output, "kmc"))
    require_agreement("distinct k-mers", report["distinct_kmers"] == distinct)
    return {"time": (ours.seconds, theirs.seconds), "memory": (ours.peak_bytes, theirs.peak_bytes)}


def contigs(bench: Bench) -> Turn:
    genome = bench.input("genome.fa", make_genome)
    report, ours = bench.scree("scree-kmer", "contigs", genome, "-k", K, "--output", "contigs.fa")
    options = f"-kmer-size {K} -abundance-min 1 -nb-cores {PES} -max-memory 2000 -verbose 0 -out bcalm"
    _, theirs = bench.run("bcalm", "-in", genome, *options.split())
    lines = bench.file("bcalm.unitigs.fa").read_text().splitlines()
    bases = sum(len(line) for line in lines if not line.startswith(">"))
    require_agreement("the contigs' bases", report["contig_bases"] == bases)
    return {"time": (ours.seconds, theirs.seconds)}
