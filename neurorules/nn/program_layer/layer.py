"""The layer: ground and compile once, then evaluate whole batches."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from types import MappingProxyType

import torch
from torch import Tensor, nn

from neurorules.errors import DataError, InferenceError, SettingError
from neurorules.language.parser import parse_term
from neurorules.language.program import Program
from neurorules.language.syntax import Struct, walk
from neurorules.logic.circuit import compile_circuit, shrink
from neurorules.logic.formula import Formula, Learned, Predicted, Ref
from neurorules.logic.graph import COMPILE_BUDGET
from neurorules.logic.grounding import DEFAULT_BUDGET, Questions, ground_questions
from neurorules.nn.program_layer.evaluation import CircuitFunction
from neurorules.nn.program_layer.inputs import AnswerPicker, Batch, suggestion
from neurorules.nn.program_layer.learned import LearnedProbabilities
from neurorules.nn.program_layer.networks import bind_networks
from neurorules.nn.program_layer.patterns import standard_order
from neurorules.nn.program_layer.table import WeightTable
from neurorules.words import listed


class ProgramLayer(nn.Module):
    """The exact log probabilities of a query's answers, given the program's evidence.

    >>> program = nr.parse("nn(net, [X], Y, [0, 1])::d(X, Y). s(X, Y, S) :- d(X, A), d(Y, B), S is A + B.")
    >>> layer = ProgramLayer(program, "s(a, b, S)", networks={"net": nn.Softmax(-1)})
    >>> left, right = torch.zeros(2, 1, 2)
    >>> layer(a=left, b=right).exp()  # (batch, answers), in the order of `layer.answers`
    tensor([[0.2500, 0.5000, 0.2500]])
    >>> layer(a=left, b=right, S=torch.tensor([1])).exp()  # (batch,)
    tensor([0.5000])

    The semantics are those of Manhaeve et al., "DeepProbLog: Neural Probabilistic Logic Programming".

    Args:
        program: Its `t(...)::` probabilities become parameters of the layer.
        query: One goal or several; by default the program's own queries. A name such as `a` that reaches a
            network stands for the tensor passed as `a=`, and `a(2)` for `a[:, 2]`.
        networks: The module for each `nn(name, ...)::`. It maps a batch of each argument to probabilities:
            (batch, values) for a distribution, and (batch,) or (batch, 1) otherwise.
        labels: Names in `nn(name, ...)::` that have no network, because their argument is the value itself.
        max_steps: The budget for grounding.
        compile_budget: The budget for compiling.
    """

    answers: tuple[Struct, ...]
    _like: Tensor

    def __init__(
        self,
        program: Program,
        query: str | Struct | Sequence[str | Struct] | None = None,
        *,
        networks: Mapping[str, Callable[..., Tensor]] = MappingProxyType({}),
        labels: Collection[str] = (),
        max_steps: int = DEFAULT_BUDGET,
        compile_budget: int = COMPILE_BUDGET,
    ) -> None:
        super().__init__()
        if not isinstance(program, Program):
            raise SettingError(
                f"the program must be a Program, not a {type(program).__name__}. "
                "Make one with neurorules.parse(text) or neurorules.load(path)."
            )
        labels = frozenset([labels] if isinstance(labels, str) else labels)
        self.networks = bind_networks(program, networks, labels)
        questions = ground_questions(program, _goals(query), budget=max_steps)
        formula, roots = questions.formula, _sorted_answers(questions)
        circuit = compile_circuit(
            formula,
            list(roots.values()),
            evidence=[ref for _, ref in questions.evidence],
            budget=compile_budget,
            names={ref: seen.atom for seen, ref in questions.evidence} | {r: a for a, r in roots.items()},
        )
        uses = [(g.clause, g.weights.keys) for g in formula.groups if isinstance(g.weights, Learned)]
        self.learned = LearnedProbabilities(program, uses) if uses else None
        self.answers = tuple(roots)
        self._program = program
        self._queries = questions.queries
        self._evidence = tuple(seen.goal for seen, _ in questions.evidence)
        self._table = WeightTable(program, formula, circuit, self.learned, labels)
        for call in self._table.calls:
            call.check(self.networks, labels)
        self._circuit = CircuitFunction(shrink(circuit), self._table.rows, self._table.row_count)
        self._picker = AnswerPicker(self._queries, self.answers)
        self._accepted = _names_in(self._queries, formula) | self._picker.names
        # It holds nothing, and follows `.to(...)`, so it tells the layer's device and type.
        self.register_buffer("_like", torch.empty(0), persistent=False)

    def forward(self, /, **tensors: Tensor) -> Tensor:
        for name in tensors.keys() - self._accepted:
            wanted = self._table.placeholders | self._picker.names
            raise DataError(f"the query has no input called {name}. {suggestion(name, wanted)}")
        if missing := sorted(self._table.placeholders - tensors.keys()):
            raise DataError(f"the query needs more tensors: pass {', '.join(f'{n}=...' for n in missing)}")
        batch = Batch(tensors, self._like)
        picks = self._picker(batch)
        if not batch.size:
            return self._nothing(tensors.values(), (0, len(self.answers)) if picks is None else (0,))
        table, dtype = self._table.fill(batch, self.networks, self.learned, self._like)
        results = self._circuit(table, dtype, picks)
        if self._circuit.has_evidence:
            self._check_evidence(results)
        return results.t().contiguous() if picks is None else results.view(-1)

    def trained_program(self) -> Program:
        """The program with each `t(...)` that the query uses replaced by its present value."""
        return self._program if self.learned is None else self.learned.trained_program()

    def extra_repr(self) -> str:
        shown = textwrap.shorten(", ".join(map(str, self._queries)), 80, placeholder="...")
        return f"{shown}, answers={len(self.answers)}, products={self._circuit.product_count}"

    def _check_evidence(self, results: Tensor) -> None:
        if not (impossible := results[0].isnan()).any():
            return
        if self.learned is not None and not self.learned.logits.isfinite().all():
            raise DataError("a t(...) parameter is NaN or infinite: training has diverged")
        example = f" in example {int(impossible.nonzero()[0])}" if self._table.calls else ""
        raise InferenceError(
            f"contradictory evidence: {listed(self._evidence, 8)} has probability 0{example}"
        )

    def _nothing(self, tensors: Iterable[Tensor], shape: tuple[int, ...]) -> Tensor:
        """The result for an empty batch, which many networks cannot take. Its gradient is zero."""
        sources = [each.flatten()[:0] for each in (*self.parameters(), *tensors) if each.is_floating_point()]
        return torch.cat([self._like, *sources]).view(shape)


def _goals(query: str | Struct | Sequence[str | Struct] | None) -> list[Struct] | None:
    if query is None:
        return None
    goals = []
    for each in [query] if isinstance(query, str | Struct) else query:
        goal = parse_term(each, "<query>") if isinstance(each, str) else each
        if not isinstance(goal, Struct):
            raise SettingError(f"a query is a goal such as addition(a, b, Sum), not {goal}")
        goals.append(goal)
    return goals


def _sorted_answers(questions: Questions) -> dict[Struct, Ref]:
    if not questions.queries:
        raise SettingError("the layer needs a query: pass one, or state query(...) in the program")
    roots: dict[Struct, Ref] = {}
    for goal, answers in zip(questions.queries, questions.answers, strict=True):
        if not answers:
            raise InferenceError(f"the query {goal} has no answers, so the layer would have no columns")
        roots |= {atom: answers[atom] for atom in sorted(answers, key=standard_order)}
    return roots


def _names_in(queries: Sequence[Struct], formula: Formula) -> set[str]:
    """The tensors that a caller may pass, even those that turn out to make no difference."""
    terms = [argument for query in queries for argument in query.args]
    terms += [term for g in formula.groups if isinstance(g.weights, Predicted) for term in g.weights.inputs]
    return {node.name for term in terms for node in walk(term) if isinstance(node, Struct)}
