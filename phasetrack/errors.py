"""The one error that bad input raises."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the cure, and is fit to show to the user.

    `setting` names the argument at fault, where there is one, so that a page can put the message beside its control.
    """

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting
