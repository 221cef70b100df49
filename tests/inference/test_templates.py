import pytest

from robust_icl_tui.errors import ModelError
from robust_icl_tui.inference.templates import ChatTemplate

TURN = "<{{ m.role }}>{{ m.content }}{{ eos_token }}"
EVERY_ROLE = "{{ bos_token }}{% for m in messages %}" + TURN + "{% endfor %}"
REFUSES_SYSTEM = (
    "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + EVERY_ROLE
)
DROPS_SYSTEM = (
    "{{ bos_token }}{% for m in messages if m.role != 'system' %}" + TURN + "{% endfor %}"
)
DATED = "{{ date_string if date_string is defined else strftime_now('%f') }}" + EVERY_ROLE


def frame(template, turns=(("Cough.", "Lung"),)):
    return ChatTemplate(template, "^", "$").frame("Organ?", turns)


def test_the_instruction_is_a_system_turn_where_there_is_one():
    assert frame(EVERY_ROLE) == (
        "^<system>Organ?$<user>Cough.$<assistant>Lung$<user>",
        "$<assistant>",
        "$",
    )


@pytest.mark.parametrize("template", [REFUSES_SYSTEM, DROPS_SYSTEM])
def test_otherwise_it_opens_the_first_turn(template):
    assert frame(template).head == "^<user>Organ?\n\nCough.$<assistant>Lung$<user>"
    assert frame(template, ()).head == "^<user>Organ?\n\n"


def test_the_date_never_changes_a_prompt():
    assert frame(DATED).head.startswith("26 Jul 2024^")


def test_template_code_and_marks_in_an_example_stay_text():
    hostile = "{{ 7 * 7 }} \ue000note\ue000 \ue000answer\ue000"
    assert frame(EVERY_ROLE, [(hostile, "Lung")]).head.endswith(f"{hostile}$<assistant>Lung$<user>")


def test_a_broken_template_is_named():
    with pytest.raises(ModelError, match="chat template cannot be used"):
        frame("{% for %}")


def test_a_template_that_asks_for_the_time_gets_a_fixed_one():
    assert frame("{{ strftime_now('%Y-%m-%d %f') }}" + EVERY_ROLE).head[:17] == "2024-07-26 000000"


@pytest.mark.parametrize(
    ("opening", "expected"),
    [
        ("", ""),
        ("<think>\n", "<think>\n\n</think>\n\n"),
        ("<think>\n</think>", "<think>\n\n</think>\n\n"),
        ("<think></think>", "<think></think>"),
        ("<|channel>thought\n<channel|>", "<|channel>thought\n<channel|>"),
        ("Here are my reasoning steps:", ""),
    ],
)
def test_a_thinking_model_is_scored_after_its_thought(opening, expected):
    asking = f"{{% if add_generation_prompt %}}<assistant>{{{{ {opening!r} }}}}{{% endif %}}"
    assert frame(EVERY_ROLE + asking).middle == f"$<assistant>{expected}"


def test_a_template_that_loops_over_tools_gets_none():
    assert frame("{% for tool in tools %}{% endfor %}" + EVERY_ROLE) == frame(EVERY_ROLE)


def test_a_template_that_fails_on_an_example_does_not_quote_it():
    picky = "{% if messages|length > 5 %}{{ raise_exception(messages[1].content) }}{% endif %}"
    with pytest.raises(ModelError, match="ValueError on this task's prompt") as error:
        frame(picky + EVERY_ROLE, [("zzprivate", "Lung")] * 2)
    assert "zzprivate" not in str(error.value)


def test_a_template_takes_no_orders_from_the_question():
    obeys = "{{ messages[0].content.replace('/think', '') }}" + EVERY_ROLE
    head = ChatTemplate(obeys, "^", "$").frame("What does she feel/think?", []).head
    assert head.startswith("What does she feel/think?^")
