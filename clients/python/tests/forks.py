"""Forks as soon as a call has returned, again and again, and calls from the child."""

import asyncio
import os
import signal

import kernelgate

if __name__ == "__main__":
    statuses = []
    for index in range(300):
        if index % 2:
            kernelgate.Client().list_rewards()
        else:
            asyncio.run(kernelgate.AsyncClient().list_rewards())
        child = os.fork()
        if child == 0:
            signal.alarm(60)
            os._exit(0 if kernelgate.Client().list_rewards() else 1)
        statuses.append(os.waitpid(child, 0)[1])
    print(statuses.count(0))
