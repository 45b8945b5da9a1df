from neurorules.language.goals import CallGraph
from neurorules.language.parser import parse_program
from neurorules.language.syntax import Signature

RULES = "a :- b, \\+ c. b :- findall(X, d(X), _). c :- c ; e. d(1). loop :- loop. 0.5::f; 0.5::g :- b."


def names(signatures):
    return " ".join(signature.name for signature in signatures)


def test_the_call_graph_follows_calls_in_both_directions():
    graph = CallGraph(parse_program(RULES).clauses)
    assert names(graph.needed_by([Signature("a", 0)])) == "a b c d e"
    assert names(graph.depending_on([Signature("d", 1)])) == "d b a f g"
    assert names(graph.unused()) == "a loop f g"
    assert names(graph.callers) == "b c d e loop"
