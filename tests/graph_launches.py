"""Expands a run's graph launches to launches, as docs/graphs.md says, without cudatap's help."""

import copy


def expand(run):
    """A copy of its `kernel_node` for each node that ran, with the graph launch as `replay`."""
    graphs = []
    launches = {}
    for record in run.records:
        if record.type == "graph":
            graphs.append([{} if node["kind"] == "kernel" else None for node in record.nodes])
        elif record.type == "graph_update":
            for state in record.nodes:
                graphs[record.graph][state["node"]] = state
        elif record.type == "graph_launch" and record.graph is not None:
            launches.update((each.n, each) for each in _replay(run, record, graphs[record.graph]))
        elif record.type == "node_constants":
            _set_constants(run, launches[record.launch], record.raw)
    return list(launches.values())


def _replay(run, replay, states):
    enabled = [state for state in states if state is not None and not state.get("disabled")]
    selected = [(n, state) for n, state in enumerate(enabled, replay.n)
                if "kernel_node" in state and (state.get("in_range") or not replay.out_of_range)]
    window = selected[replay.skipped or 0:][:replay.launches]
    assert len(window) == replay.launches
    for n, state in window:
        launch = copy.copy(run.all("kernel_node")[state["kernel_node"]])
        vars(launch).update(n=n, replay=replay, node=state["node"], stream=replay.stream,
                            thread=replay.thread, time=replay.time, result=replay.result,
                            constants_in_doubt=state.get("constants_in_doubt"))
        if "snapshot" in state:
            _set_constants(run, launch, replay.snapshots[state["snapshot"]])
        yield launch


def _set_constants(run, launch, snapshot):
    if "constants" in snapshot:
        launch.constants = run.all("constants")[snapshot["constants"]]
    launch.constants_unknown = snapshot.get("constants_unknown")
