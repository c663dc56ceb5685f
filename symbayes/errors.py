"""The exceptions that symbayes raises. Each message is one line that names the cause and the place."""

import os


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
    """Text or a file could not be read, or could be read in more than one way.

    >>> import symbayes as sb
    >>> try:
    ...     sb.posterior("mu ~ Normal(0, 10)", "x ~ Normal(mu, var=1)", {"x": 1})
    ... except sb.ReadError as error:
    ...     print(type(error).__name__)
    ReadError
    """


class ModelError(SymbayesError):
    """The model has no answer: an invalid parameter, impossible data, an improper posterior.

    >>> import symbayes as sb
    >>> try:
    ...     sb.posterior("theta ~ Beta(1, 1)", "x ~ Bernoulli(theta)", {"x": 2})
    ... except sb.ModelError as error:
    ...     print(type(error).__name__)
    ModelError
    """


class UndecidedError(SymbayesError):
    """The question may have an answer, but symbayes cannot find one that it is sure of.

    >>> import symbayes as sb
    >>> issubclass(sb.LimitError, sb.UndecidedError)
    True
    """


class LimitError(UndecidedError):
    """The input is past a stated limit of size or time.

    >>> import symbayes as sb
    >>> try:
    ...     sb.posterior("theta ~ Beta(1, 1" + " + 1" * 10**5 + ")", "x ~ Bernoulli(theta)", {"x": 1})
    ... except sb.LimitError as error:
    ...     print(type(error).__name__)
    LimitError
    """


def our_fault(error: BaseException) -> str:
    """One line for an exception that symbayes did not mean to raise. Under SYMBAYES_DEBUG it is raised again."""
    if os.environ.get("SYMBAYES_DEBUG"):
        raise error
    return f"symbayes failed here ({type(error).__name__}: {str(error)[:200]}); SYMBAYES_DEBUG=1 shows where"
