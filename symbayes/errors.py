"""The exceptions that symbayes raises. Each message is one line that names the cause and the place."""


class SymbayesError(Exception):
    """The base class of every error that symbayes raises on purpose.

    >>> import symbayes as sb
    >>> try:
    ...     sb.posterior("theta ~ Beta(-1, 2)", "x ~ Bernoulli(theta)", {"x": 1})
    ... except sb.SymbayesError:
    ...     print("refused")
    refused
    """


class ReadError(SymbayesError):
    """Text or a file could not be read, or could be read in more than one way."""


class ModelError(SymbayesError):
    """The model has no answer: an invalid parameter, impossible data, an improper posterior."""


class UndecidedError(SymbayesError):
    """The question may have an answer, but symbayes cannot find one that it can vouch for."""


class LimitError(UndecidedError):
    """The input is past a stated limit of size or time."""
