"""The commands that need no images of the user's."""

from argparse import Namespace

from breastcad.cli.printing import print_result
from breastcad.cohort.simulation import write_simulated_cohort
from breastcad.errors import InputError
from breastcad.io import Layout, atomic_folder, write_image
from breastcad.modalities import MODALITY_NAMES, modality_named, phantoms_named
from breastcad.model_file import load_model
from breastcad.report.writing import write_result
from breastcad.scoring import analyse_views


def demo_command(options: Namespace) -> list[str]:
    results = []
    with atomic_folder(
        options.out, Layout([f"{name}/result.json" for name in MODALITY_NAMES]), options.overwrite
    ) as staging:
        for name in MODALITY_NAMES:
            modality, views = modality_named(name), phantoms_named(name).demo_studies()
            for study, _ in views:
                stem = f"{name}-{'right-' * (study.side == 'R')}{study.view.lower()}" if study.view else name
                write_image(staging / "inputs" / f"{stem}.nrrd", study)
            results.append(analyse_views(modality, views, load_model(modality)))
            write_result(staging / name, results[-1])
    for result in results:
        print(f"\n{result.modality.title}, on a phantom")
        print_result(result, options.out / result.modality.name)
    return []


def simulate_command(options: Namespace) -> list[str]:
    if not options.quirks:
        cases = phantoms_named(options.modality).labelled_cases(options.count, options.seed)
    elif options.modality == "ctlm":
        from breastcad.ctlm.phantom import IRREGULAR, labelled_cases  # A modality is loaded only when it is asked for.

        cases = labelled_cases(options.count, options.seed, IRREGULAR)
    else:
        raise InputError(f"Only ctlm phantoms have irregularities; simulate {options.modality} without --quirks.")
    print(f"Cases table: {write_simulated_cohort(cases, options.out, overwrite=options.overwrite)}")
    return []
