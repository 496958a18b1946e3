"""What the cohort section's tests and its tutorial do again and again."""

from application.driving import answer_file_dialog, choose, open_module, press, type_into, wait_until
from application.steps import middle, push, stroke, use_effect, view_of


def open_table(module, table):
    panel = open_module(module)
    panel.cohort.widget.collapsed = False
    answer_file_dialog(table)
    push(panel, panel.cohort.open_button)
    return panel


def run(panel, button):
    """Returns what the run wrote."""
    press(button)
    wait_until(lambda: panel.cohort.run.command is None)
    return panel.cohort.output


def edit_truth(panel, reader):
    type_into(panel.cohort.reader, reader)
    push(panel, panel.cohort.edit_button)
    return panel.cohort.review


def read(panel, reader):
    type_into(panel.cohort.reader, reader)
    push(panel, panel.cohort.read_button)
    return panel.cohort.reading


def answer(panel, birads, rating):
    bar = panel.cohort.reading
    choose(bar.birads, bar.birads.findData(birads))
    bar.rating.value = rating
    push(panel, bar.next_button)


def paint(panel):
    """Enlarge the chosen finding with a stroke across its edge, in a view that shows it."""
    finding = panel.review.current
    x, y, z = middle(finding)
    use_effect(panel, "Paint")
    stroke(panel, view_of(panel.review.chosen_image), [(x, y, z), (finding.region.box[2].stop + 5, y, z)])
    assert panel.review.current.region.voxel_count > finding.region.voxel_count
    return panel.review.current.region
