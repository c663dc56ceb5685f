"""The words that tell what a formula is doing. In the text that they are matched against, ⟦k⟧ is a formula."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})", re.IGNORECASE)


def families(words: str) -> set[str]:
    """The distributions that some words name, each in lower case with no spaces."""
    return {re.sub(r"\W", "", found[0].lower()).replace("gaussian", "normal") for found in FAMILY.finditer(words)}


DEFINING = _any_of(
    r"let\b|set(ting)?\b|put(ting)?\b|defin|denot|writ(e|ing)\b|tak(e|ing)\b|choos|suppos|assum|now\b|instead|if\b|"
    r"when\b|for\b|with\b|where\b|consider|substitut|new\b|anoth|second|next\b|updat|at\b|say\b|given\b"
)
NAMING = _any_of(r"let\b|set(ting)?\b|put\b|define|suppos|now\b|instead|if\b|when\b|for\b|new\b|anoth|second|next\b")
SUPPOSING = _any_of(r"let\b|assum|suppos|consider|tak(e|ing)\b|choos|given that|we are told|prior")
PASSING = _any_of(r"if\b|when(ever)?\b|whether|case\b|otherwise|event\b|(chance|probability) (that|of)|unless|at\b")
QUALIFYING = re.compile(
    r"[\s,;(]*(?:and\s*)?(?:where|with|for|if|when(?:ever)?|since|because|provided|as long as|on|valid for|using|"
    r"in which|assuming|given)\b|[\s.¶]*(?:Here|[Ww]here|[Ii]n which)\b"
)
CONCLUDING = re.compile(
    r"[.¶⇒]\s|\b(so|then|gives?|such that|we|hence|thus|therefore|yields?|becomes?)\b", re.IGNORECASE
)
SOLVING = _any_of(
    r"solv|equat(e|ing)\b|set(ting)?\b.{0,60}\b(zero|0|equal)|to zero|root|stationary|first.order condition|"
    r"maximi[sz]|critical|vanish(es)? (when|at)|match"
)
CONDITIONAL = _any_of(
    r"if\b|iff\b|when(ever)?\b|condition(?!al|ing)|requir|constrain|satisf|need|want|whether|provided|suppos|assum|"
    r"such that\W*$|until|unless"
)
DENYING = _any_of(
    r"(not|n't|never) (\w+ ){0,2}(true|hold|correct|follow|the case|write|conclude|say|claim|equal|valid)|mistake|"
    r"wrong(ly)?\b|incorrect|erroneous|fallac|tempting|false(?! (pos|neg|alarm))|fails?\b(?! to)|pitfall|counterexample"
)
APPROXIMATING = _any_of(
    r"approximat|simulat|monte carlo|asymptot|large.sample|bell|laplace|draws|sampl(er|ing)|mcmc|grid"
)
NARROWING = _any_of(
    r"uniform|flat|zero|standard|unit\b|equal(ly)?\b|same\b|special case|symmetric|informative|jeffreys|limit|large|"
    r"neglig|ignor|centred|centered|improper|reference|vague|diffuse|without loss|fair\b|unbiased|single|only one"
)
NUMBER = re.compile(
    r"(?<![⟦\d(])\d+(?![\d⟧)])|\b(three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|forty|fifty|hundred|"
    r"thousand|half|dozen|none|(one|two|no) (\w+ )?(head|tail|success|failure|observation|trial|event|flip|toss))",
    re.IGNORECASE,
)
LABEL = re.compile(
    r"\b(exercise|problem|question|example|task|part|section|step|week|worksheet|homework)\s*[\d.]+|¶\W*[\d.]+",
    re.IGNORECASE,
)
CHANGING = _any_of(
    r"now\b|instead|suppos|anoth|if\b|second|new\b|next\b|further|addition|again|after|repeat|had\b|back\b"
)
NEW_CASE = re.compile(
    r"§|\b(?i:now|instead|suppos\w*|another|had|conversely|case|again|alternativ\w*|if|when|unless)\b|"
    r"(^|[.¶] ?)(With|Take|For|Under|Adding|Using|Without|Let|Assum\w+)\b",
)
WORDED_CASE = re.compile(r"\b(if|when|whenever|provided|case)\b.*", re.IGNORECASE)
ITEM = re.compile(r"§|¶\W*\(?\w{1,3}\)")
REPLACING = _any_of(r"instead|now\b|anoth|new\b|suppos|switch|alternativ|replac")
FAMILY = _any_of(
    r"log.?normal|inverse.gamma|negative.binomial|beta|gamma|normal\b|gaussian|uniform|flat"
    r"|binomial|bernoulli|poisson|exponential(?! f)|geometric|pareto|jeffreys"
)
MIXING = _any_of(r"with probability.*(otherwise|else|with probability)|either\b.*\bor\b")
INDEPENDENT = _any_of(r"independen|i\.?i\.?d\b|uncorrelated|random sample")
PAIRWISE = _any_of(r"pair.?wise|(each|every|any) (pair|two)\b|in pairs|two at a time")
HEDGED = _any_of(
    r"were\b|would\b|asymptotic|approximately|almost|nearly|within\b|(independent|dependent) variable\b|under\b"
)
DEPENDENT = re.compile(
    r"\bnon-?independen\w*|\b(whether|unknown|neither|cannot|not?|never|without|nor|drop\w*|lack\w*)\b[^,;]{0,40}independen|n't[^,;]{0,30}independen|"
    r"\b(dependent|correlated)\b|independence (is|was) (not|never)|independen\w+ or not",
    re.IGNORECASE,
)
STRUCTURED = _any_of(
    r"hierarch|markov|graph|exchangeab|factori[sz]|depends? only|only (depends?|through)|(not|n't) depend|separa|"
    r"a priori|sufficien|irrelevant|no (more|further|extra|additional) information|once .{0,30}known"
)
IDENTICAL = _any_of(r"i\.?i\.?d\b|identical|(same|common) (dist|law|dens)|random sample|copies")
NOT_IDENTICAL = _any_of(r"(not|non|nor)\W+(necessarily )?identical\w*")
SAME_MOMENT = _any_of(r"(?:same|common|equal) (mean|var)\w*(?: \S+)?(?: and (?:\w+ )?(mean|var))?")
UNSURE_RANGE = re.compile(r"\b(or|(cannot|not|n't) (\w+ )?(assum\w+|know( that)?|have|need))\W*$", re.IGNORECASE)
LIKELIHOOD = _any_of(r"likelihood|as a function of")
WHOLE = _any_of(r"partition|exactly one|exhaustive|only (cases|possib)|union")
EXCLUSIVE = _any_of(r"exclusive|disjoint|partition|exactly one|exhaustive")
EVEN = _any_of(r"flat|uniform|equal(ly)? (likely|prior|prob)|equiprobable|constant prior|symmetr")
MATRICES = _any_of(r"matri(x|ces)|multivariate|transpos")
JOINT = _any_of(r"correlat|bivariate|jointly|dependent")
UNIVERSAL = _any_of(r"for (all|every|any|each)\b|always")
TRUNCATED = _any_of(r"truncat|restricted to|constrained to|folded")
LIST = r"(?:⟦\d+⟧(?:[\s,]|and\b)*)+"
_ARRAY = r"(?:matri(?:x|ces)|vectors?|tensors?|operators?|non-?commut\w+|positive.(?:semi.?)?definite)"
SAID_VECTOR = re.compile(
    rf"({LIST})(?:be|is|are|denotes?)\b[^.;]{{0,60}}?\b{_ARRAY}"
    rf"|{_ARRAY}\W{{1,3}}({LIST})|({LIST})(?:do not|don't) commute",
    re.IGNORECASE,
)
