"""The scale that a model was taught at carries over to its lots, but never over a person's own."""

from small_projects import project_of, simulated, taught, write_specimens


def test_later_pictures_get_the_taught_scale_unless_the_lot_was_given_another(user, tmp_path):
    def scales_after(seed):
        user.drop(write_specimens(tmp_path / f"part {seed}", "image", 4, seed=seed))
        user.settle()
        return {each.spacing for each in user.project.specimens}

    taught(project_of("image", *simulated("image", 40), spacing=[(0.1, 0.1)] * 40)).save(tmp_path / "m.msmodel")
    user.drop(tmp_path / "m.msmodel")
    user.settle()
    assert scales_after(1) == {None}
    user.menu("taught-scale")
    assert (scales_after(2), user.document.undo_text) == ({(0.1, 0.1)}, "Import")
    user.context.pick(list(user.project.by_id))
    user.menu("set-spacing")
    user.answer_with_text("0.2")
    assert scales_after(3) == {(0.2, 0.2), None}
    user.press("Do the same for them")
    assert {each.spacing for each in user.project.specimens} == {(0.2, 0.2)}
