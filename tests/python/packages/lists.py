"""A spec in the DSL."""

import enum

import rew


class Colour(enum.Enum):
    Red = 1
    Black = 2


class Cell(rew.Adt, layout="linked"):
    item: int
    rest: "Cell | None"


@rew.function
def find(cell: Cell | None, item: int) -> int | None:
    index = 0
    while cell is not None:
        if cell.item == item:
            return index
        cell, index = cell.rest, index + 1
    return None


@rew.function
def or_zero(number: int | None) -> int:
    return 0 if number is None else number


@rew.function
def flip(colour: Colour) -> Colour:
    return Colour.Black if colour == Colour.Red else Colour.Red
