"""Starting from another run's weights."""

import torch

from radarrec.errors import RadarrecError
from radarrec.inference.member import Description, Member
from radarrec.inference.recognizer import Recognizer


def start_from(
    source: Recognizer, member: Member, description: Description, test_groups: set[str]
) -> None:
    """Copy every weight that fits. With other classes, the output layer stays new."""
    if source.description.model.name != description.model.name:
        raise RadarrecError(
            f"init is a run of another model. Add model={source.description.model.name}."
        )
    unspoilt = [
        donor
        for donor in source.members
        if member.held_out.keys().isdisjoint(donor.seen)
        and test_groups.isdisjoint(donor.seen_groups)
    ]
    if not unspoilt:
        raise RadarrecError(
            "init was trained on recordings or groups that this run would test on. "
            "Use its split settings, or new groups under new names."
        )
    own = member.model.state_dict()
    fitting = {
        name: weights
        for name, weights in unspoilt[0].model.state_dict().items()
        if name in own and weights.shape == own[name].shape
    }
    if description.classes != source.description.classes:
        # The output layer is whatever grows with the number of classes.
        with torch.device("meta"):
            wider = Member(description.model_copy(update={"classes": (*description.classes, "")}))
        shapes = {name: weights.shape for name, weights in wider.model.state_dict().items()}
        fitting = {
            name: weights for name, weights in fitting.items() if weights.shape == shapes[name]
        }
    if not fitting:
        raise RadarrecError(
            "None of init's weights fit this model. Use its model settings, or drop init."
        )
    member.model.load_state_dict(fitting, strict=False)
    member.seen = sorted({*member.seen, *unspoilt[0].seen})
    member.seen_groups = sorted({*member.seen_groups, *unspoilt[0].seen_groups})
