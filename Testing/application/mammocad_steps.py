"""What MammoCAD's tests and its tutorial do again and again."""

from application.driving import answer_file_dialog, choose_effect, click, drag, press, settle
from breastcad.mammo.phantom import demo_studies
from breastcad_slicer.scene.segments import fingerprint
from MammoCADLib.pane import VIEW_NAMES

PHANTOM = demo_studies()
PHANTOM_CLICKS = {study.view: request.clicks for study, request in PHANTOM}


def open_file(panel, path, slot="CC"):
    answer_file_dialog(path)
    press(panel.choosers[slot].open_button)
    settle(panel)


def mark(panel, slot, pixel):
    click(VIEW_NAMES[slot], panel.logic.views[slot].volume, pixel)
    settle(panel)


def stroke(panel, slot, pixels):
    drag(VIEW_NAMES[slot], panel.logic.views[slot].volume, pixels)
    settle(panel)


def use_editor(panel, button):
    panel.corrections.collapsed = False
    choose_effect(panel.editors.by_slot[panel.editors.current], button)
    settle(panel)


def findings(panel, slot):
    return list(panel.logic.views[slot].findings(panel.model).values())


def outlines(panel):
    return {slot: [fingerprint(each.region) for each in findings(panel, slot)] for slot in panel.logic.views}
