"""What the cohort section's tests and its tutorial do again and again."""

from application.driving import answer_file_dialog, open_module, press, settle, type_into, wait_until


def open_table(module, table):
    panel = open_module(module)
    panel.cohort.widget.collapsed = False
    answer_file_dialog(table)
    press(panel.cohort.open_button)
    settle(panel)
    return panel


def run(panel, button):
    """Returns what the run wrote."""
    press(button)
    wait_until(lambda: panel.cohort.run.command is None)
    return panel.cohort.output


def start_review(panel, reader, *, blind=False):
    type_into(panel.cohort.reader, reader)
    panel.cohort.blind.checked = blind
    step(panel, panel.cohort.review_button)
    return panel.cohort.review


def step(panel, button):
    press(button)
    settle(panel)
