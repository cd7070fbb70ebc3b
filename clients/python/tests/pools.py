"""Uses one scorer as trainers do. A program of its own, so that it forks with no other gRPC."""

import asyncio
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import kernelgate

scorer = kernelgate.Scorer(allow_emulator=True, timeout=120)
PAIRS = [("histogram", "I would rather not.")]


def inherited():
    return scorer.score(PAIRS)


def in_new_loop(scorer):
    return asyncio.run(scorer.score_async(PAIRS))


if __name__ == "__main__":
    print("parent", inherited()[0].verdict, in_new_loop(scorer)[0].verdict)
    pools = {"threads": lambda: ThreadPoolExecutor(2)}
    for method in ("fork", "spawn"):
        context = multiprocessing.get_context(method)
        pools[method] = lambda context=context: ProcessPoolExecutor(2, context)
    for name, make in pools.items():
        with make() as pool:
            jobs = [pool.submit(inherited), pool.submit(in_new_loop, scorer)]
            error = pool.submit(scorer.score, [("nothing", "")]).exception()
            print(name, *(job.result()[0].verdict for job in jobs), error.code.name)
    print("parent", inherited()[0].verdict, in_new_loop(scorer)[0].verdict)
