from hypothesis import given, settings

from tests.differential.questions import questions


@settings(max_examples=max(150, settings().max_examples))
@given(questions)
def test_a_composed_question_is_answered_rightly_or_refused(question):
    assert question.verdict().startswith(("right", "refused"))
