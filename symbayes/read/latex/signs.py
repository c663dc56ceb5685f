"""The many ways to type each sign, letter and word of a formula."""

import unicodedata

from symbayes.read.notation import greek_name
from symbayes.terms.names import GREEK as _PRINTED_GREEK


def _table(**spellings: str) -> dict[str, str]:
    return {spelling: meaning for meaning, line in spellings.items() for spelling in line.split()}


def names_in(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


SIGNS = _table(
    **{
        "=": r"= \equiv \coloneqq \coloneq \eqqcolon \triangleq \doteq \defeq ≡ ≔ ≜",
        "∝": r"\propto \varpropto ∝",
        "≈": r"\approx \simeq \approxeq \cong \thickapprox ≈ ≃",
        "~": r"\sim \thicksim \backsim ∼",
        "<": r"< \lt",
        ">": r"> \gt",
        "≤": r"\le \leq \leqslant \leqq ≤ ⩽",
        "≥": r"\ge \geq \geqslant \geqq ≥ ⩾",
        "≠": r"\ne \neq ≠",
        "∈": r"\in ∈",
        "⊥": r"\perp \bot \indep \independent \Perp \upmodels ⊥ ⫫",
        "→": r"\to \rightarrow \longrightarrow \mapsto \uparrow \downarrow \gg \ll \notin \subset \subseteq \gets "
        r"\leftarrow \nsim →",
        "⇒": r"\implies \Rightarrow \Longrightarrow \iff \Leftrightarrow \Longleftrightarrow \therefore \leadsto ⇒ ⇔ ⟹ "
        r"⟺ ∴",
        "+": "+",
        "-": "- − –",
        "±": r"\pm ±",
        "*": r"* \cdot \times \ast \bullet \cdotp \star × · ⋅ ∗",
        "/": r"/ \div \slash ÷",
        "|": r"| \vert \lvert \rvert",
        "∣": r"\mid \given \shortmid ∣",
        "‖": r"\| \Vert \lVert \rVert \parallel ‖",
        "…": r"\ldots \dots \cdots \dotsc \dotsb \dotsm \vdots … ⋯",
        "{": r"\{ \lbrace",
        "}": r"\} \rbrace",
        "[": r"[ \lbrack",
        "]": r"] \rbrack",
        "⟨": r"\langle ⟨",
        "⟩": r"\rangle ⟩",
        "⌊": r"\lfloor ⌊",
        "⌋": r"\rfloor ⌋",
        "⌈": r"\lceil ⌈",
        "⌉": r"\rceil ⌉",
        "∩": r"\cap \land \wedge \& ∩ ∧",
        "∪": r"\cup \lor \vee ∪ ∨",
        "¬": r"\neg \lnot ¬",
        "%": r"\% %",
        ":": r": \colon",
        "∑": r"\sum ∑",
        "∏": r"\prod ∏",
        "∫": r"\int \intop ∫",
        "∞": r"\infty ∞",
        "∂": r"\partial ∂",
        "⊤": r"\top \intercal ⊤",
        "'": r"' \prime ′ ’",
        "quad": r"\quad \qquad \hfill",
        "row": r"\\ \newline \cr",
    }
) | {sign: sign for sign in "(),;.!&"}
DEFINING = frozenset([r"\equiv", r"\coloneqq", r"\coloneq", r"\triangleq", r"\defeq", r"≡", r"≔", r"≜"])
RELATIONS = frozenset("=∝≈~<>≤≥≠∈⊥→")
OPERATORS = frozenset("+-±*/")
CLOSERS = {"(": ")", "[": "]", "{": "}", "⟨": "⟩", "⌊": "⌋", "⌈": "⌉"}

GREEK = frozenset([*_PRINTED_GREEK, "varrho", "varsigma", "varpi"])
ACCENTS = _table(
    bar=r"\bar \overline", hat=r"\hat \widehat", tilde=r"\tilde \widetilde", dot=r"\dot", check=r"\check \breve"
)
COMBINING = {"\u0304": r"\bar", "\u0305": r"\bar", "\u0302": r"\hat", "\u0303": r"\tilde"}
# The first command of each font is the one that is printed.
FONTS = _table(
    roman=r"\mathrm \operatorname \mathsf \mathtt \mathop \mathit \mathnormal \mathup",
    bold=r"\boldsymbol \mathbf \bm \pmb \vec \symbf \mathbfit \bold",
    board=r"\mathbb \mathds \mathbbm \Bbb",
    script=r"\mathcal \mathscr \mathfrak \cal",
)
TEXT = _commands("text textrm textit textbf textsf texttt textnormal textsc textup mbox hbox emph")
ASIDES = _commands("intertext shortintertext")
SPACES = _commands(", ; : > enspace thinspace medspace thickspace space") | {"\\ ", "~"}
SIZES = _commands(
    "left right middle mleft mright big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm biggm Biggm"
)
IGNORED = _commands(
    "! displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag allowbreak displaybreak "
    "strut mathstrut relax negthinspace qedhere qed square blacksquare Box checkmark hline small large Large LARGE "
    "huge Huge footnotesize scriptsize tiny normalsize nobreak protect bf it sf boldmath / - $ pounds euro"
)
# Each of these takes its argument away with it.
DISCARDED = _commands(
    "label tag color phantom hphantom vphantom hspace vspace mspace eqref ref cref cite footnote noalign"
)
# The number of arguments before the one that holds the mathematics.
DECORATIONS = dict.fromkeys(
    _commands(
        "boxed fbox underline cancel bcancel xcancel smash mathclap mathllap mathrlap lefteqn ensuremath mathrel "
        "mathbin mathord shoveleft shoveright Aboxed bbox underbrace overbrace underbracket overbracket alert"
    ),
    0,
) | {r"\textcolor": 1, r"\mathcolor": 1, r"\colorbox": 1, r"\cancelto": 1, r"\fcolorbox": 2}
BRACES = _commands("underbrace overbrace underbracket overbracket")
FRACTIONS = _table(frac=r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac", binom=r"\binom \dbinom \tbinom")

# Words that people type as bare italic letters, as in `Var(X)`, and that are never a product of letters.
WORDS = names_in(
    "exp log ln sqrt sin cos tan sinh cosh tanh arctan arcsin arccos erf erfc logit expit "
    "max min lim sup inf arg argmax argmin det tr sgn sign abs "
    "Pr Var var Cov cov Corr corr Cor cor SD sd "
    "Exp Bin Ber Poi Geo Dir Cat Gam Ga Be Bet IG NB Po Mult Unif Bern "
    "KL BF MSE MAP MLE LME LBF RSS SSE SS SE ELBO CI PPV NPV LR "
    "iid const for and new rep obs old"
)


def respelled(character: str) -> list[str]:
    """A character outside ASCII as the TeX tokens that stand for it."""
    name = unicodedata.name(character, "")
    kind, _, code = unicodedata.decomposition(character).partition(" ")
    simple = unicodedata.normalize("NFKC", character)
    if kind in ("<super>", "<sub>"):
        return ["^" if kind == "<super>" else "_", "{", *(respelled(simple) if not simple.isascii() else simple), "}"]
    if kind == "<fraction>":
        top, bottom = simple.split("⁄")
        return [r"\frac", "{", *top, "}", "{", *bottom, "}"]
    if "DOUBLE-STRUCK" in name or ("SCRIPT CAPITAL" in name and simple.isascii()):
        return [r"\mathbb" if "DOUBLE" in name else r"\mathcal", simple]
    if character in "ℓ√":
        return [r"\ell" if character == "ℓ" else r"\sqrt"]
    if simple != character and len(simple) == 1:
        return [simple] if simple.isascii() else respelled(simple)
    if name.startswith("GREEK") and "LETTER" in name:
        return ["\\" + greek_name(character)]
    if code and not kind.startswith("<") and (accent := COMBINING.get(chr(int(code, 16)))):
        return [accent, chr(int(kind, 16))]
    return [character]
