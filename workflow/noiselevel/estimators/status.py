"""The outcome of a fit or a search. Each value is the text that the tables hold."""

from enum import StrEnum, auto


class Status(StrEnum):
    OK = auto()
    ONE_CLASS = auto()  # the sample has no event, or no non-event
    SEPARATED = auto()  # a hyperplane splits the classes, so some coefficient is infinite
    UNBOUNDED = auto()  # the loss keeps falling as the fit steepens into a step function
    NOT_CONVERGED = auto()
    ERROR = auto()  # a user's function raised an exception, or SMOTE had too few neighbours
    # Only the searches of the post's experiment can end with the next two.
    ON_BOUND = auto()  # at the edge of the region that was searched
    UNDERFLOW = auto()  # the two classes' weights do not fit in a double together


FIT_STATUSES = tuple(Status)[: tuple(Status).index(Status.ON_BOUND)]
STATUS_TYPE = f"U{max(map(len, Status))}"  # of a NumPy array that can hold any of them
