"""What was released stays. Names, optional parameters, flags and keys may be added, never removed."""

import json

import numpy as np
import pytest

from tests.released import observed


def recorded(name, slow=()):
    pins = json.loads((observed.RECORDED / f"{name}.json").read_text())
    cases = [
        pytest.param(key, value, id=key, marks=[pytest.mark.slow] if key in slow else [])
        for key, value in pins.items()
    ]
    return pytest.mark.parametrize(("name", "released"), cases)


def broken_calls(released, current):
    """The ways in which a call that fits the released parameters fails with the current ones."""
    if current is None:
        return ["is not a method"]
    positional = released[: released.index("*")] if "*" in released else released
    names = [parameter.partition("=")[0] for parameter in current]
    problems = (
        [] if names[: len(positional)] == [p.partition("=")[0] for p in positional] else ["changed its order"]
    )
    for parameter in released:
        name, _, default = parameter.partition("=")
        if parameter not in (*current, "*") and (default not in ("", "...") or name not in names):
            problems.append(f"lost {parameter}")
    required = [name for name in current if "=" not in name and not name.startswith("*")]
    return problems + [f"requires {name}" for name in required if name not in released]


def losses(released, current, path=""):
    found = []
    for key, value in released.items():
        if key not in (current or {}):
            found.append(f"{path}{key} is gone")
        elif isinstance(value, dict):
            found += losses(value, current[key], f"{path}{key}.")
        elif isinstance(value, list):
            found += [f"{path}{key} {problem}" for problem in broken_calls(value, current[key])]
    return found


@pytest.mark.parametrize(
    ("current", "expected"),
    [
        (["a", "b=1", "d=0", "*", "c=2", "e=0"], []),
        (["a=0", "b=1", "c=2"], []),
        (["b=1", "a=0", "*", "c=2"], ["f changed its order"]),
        (["a", "b=3", "*", "c=2"], ["f lost b=1"]),
        (["a", "b=1", "*", "d"], ["f lost c=2", "f requires d"]),
    ],
)
def test_only_changes_that_break_a_call_count_as_losses(current, expected):
    assert losses({"f": ["a", "b=1", "*", "c=2"]}, {"f": current}) == expected


@recorded("signatures")
def test_a_public_name_keeps_its_parameters_and_members(name, released):
    assert losses(released, observed.signature(name)) == []


@recorded("results", slow=observed.SLOW_RESULTS)
def test_a_result_keeps_its_members(name, released):
    assert losses(released, observed.members(observed.RESULTS[name]())) == []


@recorded("flags")
def test_a_command_keeps_its_flags(name, released):
    assert losses(released, observed.flags()[name]) == []


@recorded("commands", slow=observed.SLOW_COMMANDS)
def test_a_command_keeps_its_status_and_json_keys(name, released):
    current = observed.run(name)
    assert (current["status"], losses(released["keys"], current["keys"])) == (released["status"], [])


def draws_as_older_torch():
    """Between 2.4 and 2.14, torch changed how it draws a large integer, which seeds the batches."""
    import torch

    generator = torch.Generator().manual_seed(1)
    return torch.randint(2**31, (), generator=generator).item() == 1791095845


@pytest.mark.slow
@recorded("seeded")
def test_a_seed_gives_the_released_result(name, released):
    if draws_as_older_torch():
        older = json.loads((observed.RECORDED / "seeded_in_older_torch.json").read_text())
        released = older.get(name, released)
    current = observed.SEEDED[name]()
    for key, value in released.items():
        # Processors differ in their last bits, and training enlarges the difference.
        assert current[key] == (pytest.approx(np.array(value), abs=2e-3) if key == "numbers" else value), key
