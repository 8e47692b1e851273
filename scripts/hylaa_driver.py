"""Asks Hylaa whether one state of a linear system with one input exceeds a bound. It reads and writes JSON."""

import importlib
import json
import resource
import sys
import time

STEP, HORIZON = 0.1, 60.0


def exceeds(rates: list[list[float]], gains: list[float], start: list[float], watched: int, bound: float) -> bool:
    """The input lies between 0 and 1."""
    modules = ("core", "hybrid_automaton", "lputil", "settings", "stateset")
    core, automata, lputil, settings, stateset = (importlib.import_module(f"hylaa.{name}") for name in modules)
    automaton = automata.HybridAutomaton()
    flow, error = automaton.new_mode("flow"), automaton.new_mode("error")
    flow.set_dynamics(rates)
    flow.set_inputs([[gain] for gain in gains], [[1], [-1]], [1, 0])
    automaton.new_transition(flow, error).set_guard([[-float(at == watched) for at in range(len(rates))]], [-bound])
    options = settings.HylaaSettings(STEP, HORIZON)
    options.stdout = settings.HylaaSettings.STDOUT_NONE
    initial = stateset.StateSet(lputil.from_box([start] * len(rates), flow), flow)
    return bool(core.Core(automaton, options).run([initial]).has_concrete_error)


if __name__ == "__main__":
    question = json.load(sys.stdin)
    importlib.import_module("hylaa.core")
    started = time.monotonic()
    status = "refuted" if exceeds(**question) else "proved"
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    json.dump({"status": status, "seconds": time.monotonic() - started, "megabytes": megabytes}, sys.stdout)
