from kit.agents import BUILT_IN


def explain(sayso, agent, name):
    size = name.rpartition("-")[2]
    screen = BUILT_IN / agent / f"screens/{name}.txt"
    return sayso.json("explain", "--agent", agent, "--screen", screen, "--size", size)


def test_a_saved_screen_gives_its_card_or_the_reason_for_none(sayso):
    card = explain(sayso, "hermes", "approval-on-deny-120x40")["card"]
    assert (card["command"], card["reason"], card["selected"]) == ("rm -rf ./build", "recursive delete", 4)
    assert [option["id"] for option in card["options"]] == ["once", "session", "always", "deny"]
    assert explain(sayso, "aider", "run-120x40")["card"]["title"] == "Run shell command?"
    for name, blocked, why in [("long-cut", True, "cut"), ("sudo", True, "password"), ("idle", False, "none of")]:
        reading = explain(sayso, "hermes", f"{name}-120x40")
        assert (reading["card"], reading["blocked"]) == (None, blocked) and why in reading["why"]
    assert "cannot read" in sayso.refusal("explain", "--agent", "hermes", "--screen", "no-such-file")


def test_a_blocked_program_gets_a_generic_card_that_outlasts_its_cursor(sayso, new_desk):
    # With no line feed, bash draws it in one write. Half a menu would be another dialog.
    menu = r"""
        stty -echo -icanon; at=0; printf '\e]7501;state=blocked\e\\'
        while marks=(' ' ' '); marks[at]='❯'
            printf '\e[H\e[2JPick a theme\e[2H%s 1. Dark\e[3H%s 2. Light\e[4H' "${marks[@]}"
            read -rsN1 key; [ "$key" = $'\e' ]
        do read -rsN2; at=$((1 - at)); done
        printf '\e[2J\e]7501;state=idle\e\\picked %s\n' $((at + 1)); read -r"""
    session = sayso.shell(menu)
    ask = session.next_ask()
    assert (ask["kind"], ask["details"]) == ("menu", "Pick a theme")
    new_desk().attach(session).press("Down")
    session.shows("❯ 2. Light")
    assert sayso.json("answer", ask["id"], "2")["outcome"] == "answered"
    session.shows("picked 2")
