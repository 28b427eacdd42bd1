# SPDX-License-Identifier: BSD-3-Clause
"""One-sided calls from mpi4py: threads of every rank draw tickets from a counter on rank 0."""

from array import array
from concurrent.futures import ThreadPoolExecutor

from mpi4py import MPI

THREADS, DRAWS = 2, 50
world = MPI.COMM_WORLD
counter, one = array("q", [0]), array("q", [1])
win = MPI.Win.Create(counter, counter.itemsize, comm=world)


def draw(_):
    ticket = array("q", [-1])
    win.Rget_accumulate(one, ticket, 0, op=MPI.SUM).Wait()
    return ticket[0]


win.Lock_all()
with ThreadPoolExecutor(THREADS) as pool:
    mine = list(pool.map(draw, range(DRAWS)))
win.Put(counter, MPI.PROC_NULL)
try:
    win.Put(array("q", [7]), 0, target=1)
    raise AssertionError("a put past the window's end passed")
except MPI.Exception as error:
    assert error.Get_error_class() == MPI.ERR_RMA_RANGE
win.Unlock_all()
win.Free()
assert sorted(world.allreduce(mine)) == list(range(DRAWS * world.size))

alone = MPI.Win.Allocate(4, comm=MPI.COMM_SELF)
alone.Fence()
alone.Put(b"ripe", 0)
alone.Fence()
assert bytes(alone.tomemory()) == b"ripe"
alone.Free()
if world.rank == 0:
    print("ok tickets")
