"""Prints the Python rows of docs/performance.md. It needs omegaconf and tfparse.

Usage: python benches/peers.py FOLDER_OF_A_TERRAFORM_MODULE
"""

import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import hil_eval
import omegaconf
import tfparse

ROUNDS = 7


def compare(work: str, peer: str, calls: list[Callable[[], object]]) -> None:
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
    ours, theirs = (1000 * statistics.median(taken) for taken in times)
    print(f"| {work} | {peer} | {ours:.1f} ms | {theirs:.1f} ms | {theirs / ours:.1f}× |")  # noqa: RUF001


def write_config(file: Path, services: int) -> Path:
    """Four interpolated keys for each service."""
    service = """  s{n}:
    name: ${{app.name}}-{n}
    port: ${{app.port}}
    host: ${{services.s{n}.name}}.${{app.domain}}
    url: https://${{services.s{n}.host}}:${{app.port}}/
"""
    head = "app: {name: shop, domain: example.com, port: 443}\nservices:\n"
    file.write_text(head + "".join(service.format(n=n) for n in range(services)))
    return file


def with_omegaconf(file: Path) -> object:
    return omegaconf.OmegaConf.to_container(omegaconf.OmegaConf.load(file), resolve=True)


def peak_after(loads: int, file: Path) -> float:
    for _ in range(loads):
        hil_eval.load(file)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(module: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        small = write_config(Path(folder, "small.yaml"), 50)
        early, late = peak_after(100, small), peak_after(10_000, small)
        print(f"Peak memory after 100 loads: {early:.1f} MiB; after 10,000 more: {late:.1f} MiB")
        file = write_config(Path(folder, "large.yaml"), 500)
        assert hil_eval.load(file) == with_omegaconf(file)
        loads = [lambda: hil_eval.load(file), lambda: with_omegaconf(file)]
        compare("`load`, 2,000 interpolated keys", "OmegaConf", loads)
    listings = [
        lambda: [it.values for it in hil_eval.terraform.load(module).resources],
        lambda: tfparse.load_from_path(module),
    ]
    compare("`terraform.load`", "tfparse", listings)


if __name__ == "__main__":
    main(sys.argv[1])
