"""Short derivations, each with a twin that has one mistake. «right¦wrong» marks where they differ.

The right one must have every step decided and none wrong. The twin's first wrong step must be on the marked line.
"""

import re

import pytest

import symbayes as sb

CHOICE = re.compile("«(.*?)¦(.*?)»")

ALGEBRA = {
    "slash reaches over a product": r"\[ e^{-x^2/2\sigma^2} = \exp\left(-\frac{x^2}{«2¦4»\sigma^2}\right) \]",
    "log without brackets": r"\[ \log 2\pi\sigma^2 = \log 2\pi + «2¦3»\log\sigma \]",
    "power inside a log": r"\[ \log(1-\theta)^t = t\log(1«-¦+»\theta) \]",
    "italic exp and choose": r"\[ {n \choose 2} exp(2x) = \frac{n(n«-¦+»1)}{2} (e^x)^2 \]",
    "over": r"\[ {a \over a+b} = 1 - {«b¦a» \over a+b} \]",
    "unicode": "$$ θ² · θ = θ^«3¦4» $$",
    "sum of deviations": r"\[ \sum_{i=1}^n (y_i - \mu)^2 = \sum_i (y_i - \bar y)^2 «+¦-» n(\bar y - \mu)^2 \]",
    "dots in a sum": r"\[ (y_1 + \dots + y_n)/n = «¦2»\bar{y} \]",
    "dots in a product": r"\[ \lambda^{y_1} \cdots \lambda^{y_n} = \lambda^{\sum y_i «¦+ 1»} \]",
    "prior after a product": r"\[ \prod_{i=1}^n \lambda e^{-\lambda x_i} e^{-b\lambda} = "
    r"\lambda^n e^{-\lambda(b «+¦-» \sum x_i)} \]",
    "geometric series": r"For $0 < q < 1$, \[ \sum_{k=«0¦1»}^\infty q^k = \frac{1}{1-q} \]",
    "gamma recurrence": r"\[ \frac{B(a+1, b)}{B(a, b)} = \frac{a}{a+b«¦+1»} \]",
    "gaussian integral": r"\[ \int_{-\infty}^\infty e^{-x^2/2}\,dx = \sqrt{«2¦»\pi} \]",
    "integral with no limits": r"\[ \int \theta^{a-1}(1-\theta)^{b-1} d\theta = B(a, b«¦+1») \]",
    "antiderivative": r"\[ \int x e^{-x^2} dx = «-¦»\frac12 e^{-x^2} + C \]",
    "evaluation bracket": r"\[ \int_0^1 x^2 dx = \left[\frac{x^3}{«3¦2»}\right]_0^1 \]",
    "evaluation bar": r"\[ \int_1^2 2x \,dx = x^«2¦3» \Big|_1^2 \]",
    "derivative": r"\[ \frac{d}{d\theta} \theta^2 (1-\theta) = 2\theta - «3¦2»\theta^2 \]",
    "second partial": r"\[ \frac{\partial^2}{\partial \mu^2} \frac{(x-\mu)^2}{2} = «1¦2» \]",
    "limit": r"\[ \lim_{n\to\infty} \frac{n}{n + a} = «1¦2» \]",
    "rounded": r"\[ \frac{7}{12} = 0.58«3¦4» \]",
    "percentage": r"\[ \frac{9}{11} \approx 8«2¦1»\% \]",
    "scientific": r"\[ 2^{-20} \approx 9.54 \times 10^{-«7¦6»} \]",
    "rounded on the way": r"\[ \frac{1/3}{1/7} \approx \frac{0.333}{0.143} \approx 2.«33¦43» \]",
    "thousands": r"\[ 100 \cdot 100 = «10¦11»{,}000 \]",
    "underbrace and box": r"\[ \boxed{\underbrace{a + b}_{\text{total}} - b = «a¦a + 1»} \]",
    "cases": r"Let $x > 0$. \[ \min(x, 1) = \begin{cases} x & \text{if } x «<¦>» 1 "
    r"\\ 1 & \text{otherwise} \end{cases} \]",
    "row that continues": "\\begin{align*} (a+b)^2 &= a^2 «¦- b^2» \\\\\n &\\quad + 2ab + b^2 \\end{align*}",
    "chain across displays": "$$ (a+b)^2 = (a+b)(a+b) $$ which is\n$$ = a^2 + «2¦3»ab + b^2 $$",
    "definition after use": r"\[ \frac{n}{n+k} = 1 «-¦+» w \] where $w = k/(n+k)$.",
}

PROBABILITY = {
    "variance of a sum": r"\[ Var(X - Y) = Var(X) + Var(Y) «-¦+» 2Cov(X, Y) \]",
    "constants": r"\[ \mathrm{Var}(aX + b) = a^«2¦3» \mathrm{Var}(X) \]",
    "stated independence": r"$X$ and $Y$ «are independent¦have finite means». \[ E[XY] = E[X]E[Y] \]",
    "independence sign": r"Suppose $X \perp Y «\mid Z¦»$. \[ p(x \mid y, z) = p(x \mid z) \]",
    "taking out": r"\[ E[XY \mid X] = X E[Y «\mid X¦»] \]",
    "sample mean": r"Let $X_1, \dots, X_n$ be i.i.d. with mean $\mu$ and variance $\sigma^2$."
    r" \[ Var(\bar X) = \sigma^2/n«¦^2» \]",
    "random sum": r"The $X_i$ are i.i.d. and $N$ is independent of the $X_i$."
    r" \[ E\left[\sum_{i=1}^N X_i\right] = E[N«¦^2»] E[X_1] \]",
    "sum rule": r"\[ p(y) = \int p(y \mid \theta) «p(\theta)¦p(\theta \mid y)» \, d\theta \]",
    "union": r"\[ P(A \cup B) = P(A) + P(B) «-¦+» P(A \cap B) \]",
    "complement": r"\[ P(B) = P(B|A)P(A) + P(B|\bar A)P(«\bar¦» A) \]",
    "cases by index": r"\[ P(A) = \sum_{i=1}^n P(«A \mid B_i¦B_i \mid A») P(B_i) \]",
    "worded events": r"$P(\text{ill}) = 0.01$, $P(+ \mid \text{ill}) = 0.9$ and $P(+ \mid \text{not ill}) = 0.05$."
    "\n"
    r"\[ P(\text{ill} \mid +) \approx 0.«154¦514» \]",
    "stated moments": "$E[X] = 2$ and $Var(X) = 3$.\n\\[ E[X^2] = «7¦5» \\]",
    "posterior by proportion": r"\[ p(\theta | x) \propto p(«x | \theta¦\theta | x») p(\theta) \]",
}

COIN = r"$y \mid \theta \sim \mathrm{Bin}(n, \theta)$ and $\theta \sim \mathrm{Beta}(a, b)$." + "\n"
COUNTS = (
    r"$y_i \mid \lambda \sim \mathrm{Poisson}(\lambda)$ and $\lambda \sim \mathrm{Gamma}(2, 1)$ (shape, rate)." + "\n"
)
MODELS = {
    "posterior": COIN + r"\[ \theta \mid y \sim \mathrm{Beta}(a + y, b + n «- y¦») \]",
    "posterior as a density": COIN + r"\[ p(\theta \mid y) = \mathrm{Beta}(\theta; a + y«¦ - 1», b + n - y) \]",
    "posterior mean": COIN + r"\[ E[\theta \mid y] = \frac{a + y}{a + b «+ n¦»} \]",
    "evidence": COIN + r"\[ p(y) = \binom{n}{y} \frac{B(a + y, b + n - y)}{B(a, b«¦ + 1»)} \]",
    "marginal mean": COIN + r"\[ E[y] = \frac{n «a¦b»}{a + b} \]",
    "the word data": COIN + r"\[ E[\theta \mid \text{data}] = \frac{a + y«¦ + 1»}{a + b + n} \]",
    "likelihood function": COIN + r"The likelihood is $L(\theta) = \theta^y (1-\theta)^{n«-¦+»y}$.",
    "a vector by its rule": r"$p \sim Dir(\alpha)$, $y \mid p \sim Mult(n, p)$ with $\sum_{k=1}^K p_k = 1$."
    r"\[ p \mid y \sim Dir((\alpha_k «+¦+ 1 +» y_k)_{k=1}^K) \]",
    "a name of several letters": r"\[ \frac{d}{d\mathrm{lam}} \left[3 \log \mathrm{lam}\right]"
    r" = \frac{«3¦1»}{\mathrm{lam}} \]",
    "a factor with no index": r"\[ \prod_{i=1}^n \lambda^{y_i} \, e^{-\lambda}"
    r" = \lambda^{\sum_i y_i} e^{-«n¦»\lambda} \]",
    "a row has one reading": r"\[ \frac{a}{2b} = a/2b = «\frac{1}{2} \frac{a}{b}¦\frac{ab}{2}» \]",
    "several variables in words": r"Given $\theta$, let $Y_1$ and $Y_2$ be independent $N(\theta, 1)$, and let"
    r" $\theta \sim N(0, \tau^2)$. \[ \mathrm{Cov}(Y_1, Y_2) = «\tau^2¦\tau^2 + 1» \]",
    "the later of two bounds": r"Let $a > 0$ and $\theta > b$. For $\theta > m$, where $m$ is the largest of all,"
    r" \[ p(\theta \mid x) \propto \theta^{-a-1} \] and so \[ p(\theta \mid x) = a m^a \theta^{«-a-1¦-a»} \]",
    "a Jacobian as a density": r"\[ p(\psi) = \frac{d}{d\psi} \frac{e^\psi}{1+e^\psi}"
    r" = \frac{e^\psi}{(1+e^\psi)^{«2¦3»}} \]",
    "plain text": "Half of 10 = 5, and 1 km = 1000 m.\np(theta | y) ∝ theta^3 (1-theta)^2 * theta\n"
    "   = theta^«4¦3» (1-theta)^2    (collect the powers)\n",
    "plain arithmetic": "The posterior odds = 0.2 x 0.5 = «10¦25»%, which is low.",
    "variables named by words": r"$\mathrm{heads} \sim Bin(n, \theta)$ and $\theta \sim Be(a, b)$. \[ p(\theta \mid"
    r" \mathrm{heads}) \propto \theta^{\mathrm{heads}} (1-\theta)^{n - \mathrm{heads} + b - 1} \theta^{«a-1¦a»} \]",
    "a word as a power": r"\[ \theta^{\text{wins}} \theta^{a-1} = \theta^{a + \text{wins} «- 1¦»} \]",
    "the rate comes last": r"\[ \prod_{i=1}^n e^{-\lambda x_i} \lambda = \lambda«^n¦» e^{-\lambda \sum x_i} \]",
    "prior for posterior": r"$\tilde y \perp y \mid \theta$."
    r" \[ p(\tilde y \mid y) = \int p(\tilde y \mid \theta) p(\theta «\mid y¦») d\theta \]",
    "the law of a mean": r"$\mu \sim N(0, 1)$ and $y_i \sim N(\mu, \sigma^2)$, so $\bar y \sim N(\mu, \sigma^2«/n¦»)$.",
    "the law of a total": r"$\theta \sim Be(a, b)$, $y_i \sim Ber(\theta)$ and $S = \sum_{i=1}^n y_i$, so"
    r" $S \sim Bin(n, «¦1 - »\theta)$.",
    "a derivative with a slash": r"Let $\theta = \phi/(1+\phi)$. Then $d\theta/d\phi = (1+\phi)^{«-2¦-1»}$.",
    "a starred function": r"$P^*(x) = x^r e^{-x}$, so \[ \frac{d}{dx} \ln P^*(x) = r/x «-¦+» 1 \]",
    "an interval": r"\[ 0.3 \pm 1.96 \times 0.0458 = (0.210, «0.390¦0.346») \]",
    "operators with no brackets": r"\[ \mathbb V(Y) = \mathbb E\,\mathbb V(Y|X) «+¦-» \mathbb V\,\mathbb E(Y|X) \]",
    "a law restated": r"\[ \theta | y \sim \text{gamma}(2 + 66, 1 + 44) = \text{gamma}(«68¦66», 45) \]",
    "a limit with no braces": r"\[ \int_0^14\theta^4d\theta = «0.8¦0.75» \]",
    "a stated row": r"\[ p(\lambda|x) \propto \prod \frac{e^{-\lambda}\lambda^{x_i}}{x_i!}"
    r" \lambda^{a-1}"
    r" \propto \lambda^{\sum x_i + a - 1} e^{-n\lambda} \] so $\lambda|x \sim Ga(a + \sum x_i, «n¦n + 1»)$.",
    "solved afresh": r"For $p = 0.5$ it is $0.8$. We need \[ 4p = 0.9 + 2.7p \Rightarrow p = «0.692¦0.134» \]",
    "a defined law": r"Let $X \sim Gam(a, b)$ with rate $b$, and $c > 0$. \[ Y = cX \sim Gam(a, «b/c¦b/c^2») \]",
    "the law of a square": r"Let $X \sim N(\mu, \sigma^2)$, $\sigma > 0$ and $Y = (X - \mu)^2/\sigma^2$. For $y > 0$,"
    r" \[ F_Y(y) = «2¦»\Phi(\sqrt{y}) - 1 \]",
    "a derivative in a variance": r"$L(\sigma^2) = -\ln \sigma^2$, so $\frac{dL}{d\sigma^2} = -1/\sigma^«2¦4»$.",
    "a case in an intersection": r"\[ P(A \cap B_i) = P(A|B_i) P(«B_i¦A») \]",
    "a display for each row": "Set the derivative to zero: $$a/t - b/(1-t) = 0$$ $$a(1-t) = bt$$\n"
    r"$$a = (a + «b¦2b») t$$ $$t = a/(a + «b¦2b»)$$",
    "a prior after a uniform sample": r"Let $x_i \sim U(0, \theta)$, with $p(\theta) \propto \theta^{-a-1}$ for"
    r" $\theta > b$. \[ p(\theta \mid x) \propto \theta^{«-n¦n»} \theta^{-a-1} \]",
    "data defined by an error": r"$y_i = \beta x_i + \epsilon_i$. \[ \log p(\beta|y) ="
    r" -\frac12 \sum (y_i - \beta x_i)^2 + c = -\frac{\beta^2}{2} \sum x_i^2 «+¦-» \beta \sum x_i y_i + c' \]",
    "a rate and a scale": r"$t_i \sim Exp(\lambda)$ with rate $\lambda$, and $\lambda \sim Gamma(k, s)$ with scale $s$."
    r" \[ p(\lambda|t) \propto L(\lambda) p(\lambda) \propto \lambda^{n+k-1} e^{-\lambda (\sum t_i + «1/s¦s»)} \]",
    "both indicators": r"$x_i \sim U(0, \theta)$ and $\theta \sim Pareto(m, a)$. \[ p(\theta|x) \propto"
    r" \theta^{-n-a-1} 1(\theta > \max_i x_i) 1(\theta «>¦<» m) \]",
    "a power of a maximum": r"Let $a > 0$ and $b > 0$. \[ \max(a, b)^2 = \max(a^2, b«^2¦») \]",
    "the edge of a range": r"$X_i \sim U(0, \theta)$ and $\theta \sim Pareto(m, a)$."
    r" \[ p(x|\theta) = \theta^{-n} I(\theta «>¦<» \max_i x_i) \]",
    "a rounded part": r"\[ \frac{0.4}{0.4 + 0.6 e^{-1}} \approx \frac{0.4}{0.4 + «0.2207¦0.3679»} \]",
    "both variances": r"$\theta \sim N(100, 225)$, $x \mid \theta \sim N(\theta, 100)$ (both variances), and $x = 115$."
    r" \[ E[\theta \mid x] = \frac{«100/225 + 115/100¦100/100 + 115/225»}{1/225 + 1/100} \]",
    "summaries": COUNTS + "$n = 5$ and $\\sum_i y_i = 16$.\n" + r"\[ \lambda \mid y \sim \mathrm{Gamma}(18, «6¦5») \]",
    "a vector of data": COUNTS + "$y = (3, 1, 4)$.\n" + r"\[ \mathrm{Var}(\lambda \mid y) = «0.625¦2.5» \]",
    "predictive": COUNTS + "$y = (3, 1, 4)$.\n" + r"\[ P(\tilde y = 0 \mid y) = (4/5)^{«10¦8»} \]",
    "next observation": COUNTS + r"\[ E[y_{n+1} \mid y_1, \dots, y_n] = \frac{2 + n\bar y}{n «+ 1¦»} \]",
    "tail": r"$\theta \mid y \sim \mathrm{Beta}(2, 1)$." + "\n" + r"\[ P(\theta > 0.8 \mid y) = 0.«36¦64» \]",
    "scale shown only by the density": r"$\lambda \sim \mathrm{Gamma}(a, s)$, so $p(\lambda) \propto "
    r"\lambda^{a-1} e^{-\lambda/s}$." + "\n" + r"\[ E[\lambda] = «a s¦a/s» \]",
    "normal mean": r"$x_i \sim N(\mu, \sigma^2)$ and $\mu \sim N(0, \tau^2)$." + "\n"
    r"\[ Var(\mu \mid x) = «\left(\frac{n}{\sigma^2} + "
    r"\frac{1}{\tau^2}\right)^{-1}¦\frac{n}{\sigma^2} + \frac{1}{\tau^2}» \]",
    "improper prior": r"$x_i \sim N(0, \sigma^2)$ and $p(\sigma^2) \propto 1/\sigma^2$." + "\n"
    r"\[ \sigma^2 \mid x \sim IG\left(«n/2¦n», \tfrac12 \sum x_i^2\right) \]",
    "density by formula": r"$f(x_i \mid \theta) = \theta x_i^{\theta - 1}$ for $0 < x_i < "
    r"1$, and $\theta \sim Ga(a, b)$." + "\n"
    r"\[ \theta \mid x \sim Ga\left(a + n, b «-¦+» \sum \log x_i\right) \]",
    "uniform and pareto": r"$x_i \sim U(0, \theta)$ and $\theta \sim \mathrm{Pareto}(c, k)$ (minimum, shape)." + "\n"
    r"\[ \theta \mid x \sim \mathrm{Pareto}(«\max¦\min»(c, \max_i x_i), k + n) \]",
    "jacobian": r"$\theta \sim \mathrm{Exp}(1)$ and $W = \theta^2$."
    + "\n"
    + r"\[ f_W(w) = «\frac{1}{2\sqrt w}¦» e^{-\sqrt w} \]",
    "kernel with no model": r"\[ p(\theta \mid y) \propto \theta^6 (1-\theta)^4 \]"
    + "\n"
    + r"so $\theta \mid y \sim Beta(«7, 5¦6, 4»)$.",
    "solving": r"Set the slope to zero:" + "\n" + r"\[ \frac{y}{\theta} - \frac{n-y}{1-\theta} = 0 \]" + "\n"
    r"\[ \Rightarrow \hat\theta = \frac{y}{n«¦ + 1»} \]",
    "fisher information": r"$y \mid \lambda \sim Poisson(\lambda)$. Put $\ell(\lambda) = y \log\lambda - \lambda$."
    + "\n"
    r"\[ -E[\ell''(\lambda)] = \frac{1}{\lambda«¦^2»} \]",
    "dirichlet": r"$y \mid p \sim \mathrm{Mult}(n, p)$ and $p \sim \mathrm{Dir}(\alpha)$." + "\n"
    r"\[ p(p \mid y) \propto \prod_{j=1}^K p_j^{\alpha_j + y_j «- 1¦»} \]",
    "constant c": COIN + r"\[ p(\theta \mid y) = c\,\theta^{a+y-1}(1-\theta)^{b+n«-¦+»y-1} \]",
    "added constant": COIN
    + r"\[ \log p(\theta \mid y) = (a+y«-1¦»)\log\theta + (b+n-y-1)\log(1-\theta) + \text{const} \]",
}
CASES = ALGEBRA | PROBABILITY | MODELS


@pytest.mark.parametrize("name", CASES)
def test_the_right_one_is_decided_and_holds(name):
    steps = sb.check(CHOICE.sub(r"\1", CASES[name])).steps
    assert [(step.line, step.message) for step in steps if step.verdict in ("wrong", "unchecked")] == []
    assert steps[-1].verdict in ("proved", "confirmed") or name == "definition after use"


@pytest.mark.parametrize("name", CASES)
def test_the_twin_is_caught_at_its_line(name):
    text = CASES[name]
    line = text.count("\n", 0, CHOICE.search(text).start()) + 1
    steps = sb.check(CHOICE.sub(r"\2", text)).steps
    assert [step.line for step in steps if step.verdict == "wrong"][:1] == [line], [step.message for step in steps]


RIGHT = {
    "a prior with an indicator": r"$x_i \sim U(0, \theta)$ and $\theta \sim \mathrm{Pareto}(m, a)$ (minimum, shape)."
    r"\[ p(\theta) = a m^a \theta^{-a-1} \mathbf{1}\{\theta \ge m\} \]",
    "new data in words": COIN + r"With $a = b = 1$, $n = 10$ and $y = 6$, $E[\theta | y] = 7/12$."
    r" Had there been 8 heads, $E[\theta | y] = 9/12$.",
    "a function used again": r"\[ \ell(\theta) = \log\theta - \theta x \] With $\theta$ the mean,"
    r" \[ \ell(\theta) = -\log\theta - x/\theta \]",
    "a case in words": r"When $t$ equals $a$, \[ t^2/2 - ta = -a^2/2 \]",
    "a value in words": r"The prior is uniform. \[ \theta^{a-1} \theta^y \propto \theta^y \]",
    "a mean in words": r"Let $X$ have mean zero and variance $\sigma^2$. \[ E[X^2] = \sigma^2 \]",
    "the variance of": r"The variance of $X$ is \[ Var(X) = E[X^2] - E[X]^2 \]",
    "a mistake that is quoted": r"It is tempting to write $E[X^2] = E[X]^2$.",
    "an equation of moments": r"\begin{align} \frac{a}{a+b} &= 0.3 \\ \frac{ab}{(a+b)^2(a+b+1)} &= 0.01 \end{align}",
    "matrices": r"\[ (X^\top X)^{-1} X^\top X \beta = \beta + X \]",
    "two tests": r"$P(D) = 0.01$, $P(+|D) = 0.9$, $P(+|D^c) = 0.05$, so $P(D|++) \approx 0.77$.",
    "another scientist": r"\[ v = (20^{-2} + 8^{-2})^{-1}, \quad m = v (370/400 + 421/64) \] She would find"
    r" \[ v = (50^{-2} + 8^{-2})^{-1} = 62.4, \quad m = 62.4 (400/2500 + 421/64) \approx 420 \]",
    "two equations in a row": r"She matches the moments: \[ \frac{a}{a+b} = .2, \qquad \frac{.16}{a+b+1} = .08^2 \]",
    "another estimate": "(a) $\\ell'(x) = 15/x - 5 = 0$ gives $\\hat x = 3$.\n\n(b) With a prior,"
    r" \[ \log p(x | y) = 17 \log x - 7x + c \] and so $\hat x = 17/7$.",
    "two classes": r"With \[ a = \ln \frac{p(x|C_1) p(C_1)}{p(x|C_2) p(C_2)} \] we get $p(C_1|x) = 1/(1 + e^{-a})$.",
    "another prior to match": r"\[ \frac{a}{a+b} = 0.3 \] Now a Gamma prior with mean 4: \[ a/b = 4 \]",
    "a count": r"$E[N] = 0.22$, $P(N = 0) = 0.8154$ and $Var(N) = 0.2536$.",
    "a likelihood and a prior in words": r"Counts are Poisson with rate $\lambda$, prior Gamma."
    r" \[ p(\lambda|x) \propto \lambda^{a-1} e^{-b\lambda} \] Hence $\lambda|x \sim Ga(a, b)$.",
    "another topic": "## Seeds\n\nLet $a = 3$ and $b = 4$.\n\n## Eliciting a prior\n\n"
    r"$$K = \frac{0.4 \times 0.6}{0.05^2} - 1 = 95$$ where $K = a + b$.",
    "data in words": r"$y_i \sim Poi(\lambda)$ were 2 and 4, and $\lambda \sim Ga(2, 2)$."
    r" \[ E(\lambda|y) = \frac{2 + \sum y_i}{2 + n} = \frac{2 + 2 + 4}{2 + 2} \]",
    "the old variable in a new density": r"$\theta \sim Be(a, b)$ and $\phi = \theta/(1-\theta)$."
    r" \[ p(\phi) \propto \theta^{a-1} (1-\theta)^{b-1} \left| \frac{d\theta}{d\phi} \right| \]",
    "a mixture in words": r"With probability 0.3, $\theta \sim Be(2, 8)$, and otherwise it is $Be(6, 4)$."
    r" \[ E[\theta] = 0.3 \cdot 0.2 + 0.7 \cdot 0.6 \]",
    "a hypothesis": r"$H_0: \theta = 1/2$ and $H_1: \theta \sim U(0, 1)$.",
    "switched off": "% symbayes: off\n\\[ 1 + 1 = 3 \\]\n% symbayes: on\n\\[ 1 + 1 = 2 \\]",
    "a total and its terms": r"$X \sim Bin(n, p)$ is a sum of trials, so $Var(X) = \sum_i "
    r"Var(X_i) = \sum_{i=1}^n p(1-p)$.",
}


@pytest.mark.parametrize("name", RIGHT)
def test_no_false_alarm(name):
    steps = sb.check(RIGHT[name]).steps
    assert steps
    assert [step.message for step in steps if step.verdict == "wrong"] == []
