from types import SimpleNamespace

from gridpatrol.runs.execution.case_queue import CaseQueue, world_of


def builds(worlds, cells, workers):
    """Deal a grid out to workers in turn, and list the worlds that each had to build."""
    cases = [SimpleNamespace(task="t", seed=s, cell=c) for s in range(worlds) for c in range(cells)]
    queue, built, played = CaseQueue(cases), [[None] for _ in range(workers)], []
    for turn in range(len(cases)):
        own = built[turn % workers]
        played.append(case := queue.take(own[-1]))
        own += [world_of(case)] if world_of(case) != own[-1] else []
    assert sorted(played, key=lambda case: (case.seed, case.cell)) == cases
    return [[seed for _, seed in own[1:]] for own in built]


def test_each_world_is_built_once_while_there_are_worlds_for_all():
    assert builds(worlds=4, cells=3, workers=2) == [[0, 2], [1, 3]]


def test_workers_share_a_world_sooner_than_idle():
    assert builds(worlds=1, cells=6, workers=3) == [[0], [0], [0]]
