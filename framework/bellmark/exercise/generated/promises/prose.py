"""Finds the phrases of a docstring that state something of the inputs, rather than of the answer or of some cases."""

import re
from collections.abc import Iterator
from typing import NamedTuple

NUMBER_WORDS = {"zero": 0, "one": 1, "two": 2, "three": 3, "four": 4}
NUMBER = rf"(?:-?\d+(?:[./]\d+)?|{'|'.join(NUMBER_WORDS)})(?![\w%^/]|[.,]\d| ?\*)"
EXAMPLE = re.compile(r"^[ \t]*>>>.*(?:\n[ \t]*\S.*)*", re.MULTILINE)
# A section on what comes out, up to a blank line.
RESULT_SECTION = re.compile(
    r"^[ \t]*(?:(?:returns?|yields?|raises|output)[ \t]*(?::|\n[ \t]*-+$)|:(?:returns?|raises?)\b).*(?:\n[ \t]*\S.*)*",
    re.IGNORECASE | re.MULTILINE,
)
# The start of a line that describes one parameter, in the Google, NumPy or Sphinx style.
ENTRY = re.compile(r"^[ \t]*(?:[-*] |:param (?:\w+ )?)?`?\w+`?(?:, `?\w+`?)*(?: \(.*\))? ?(?::|--) ", re.MULTILINE)
SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\.)[.?!](?:\s+|$)")
# A clause starts afresh here: what governs the words before does not govern the words after.
FRESH_CLAUSE = re.compile(
    r";|, (?:which|where|whose|and (?=`))|\b(?:assum\w+|guaranteed)\b|(?<=`)(?: \w+)? \((?=[^)]*$)", re.I
)
# After one of these, a clause speaks of only some of the inputs.
CONDITIONAL = re.compile(
    r"\b(if|whether|when|unless|otherwise|until|while|either|may|can|might|could|not necessarily|need not|except"
    r"|where (there|both|it|they)|for (each|every|any) \w+ (with|that|whose)|\w+s (that|who) (are|have))\b",
    re.IGNORECASE,
)
# A clause with one of these says what to do, so its adjectives describe the answer or the work.
INSTRUCTION = re.compile(
    r"\b(returns?|yields?|prints?|result|answer|output|produces?|returned|comes? back)\b"
    r"|(^\W*|, |\b(and|then|to|should|must) )(find|give|list|count|skip|ignore|drop|remove|keep|discard|replace|sort"
    r"|make|put|scale|convert|turn|build|check|test|determine|decide|say|select|pick|choose|insert|add|clip|map|how)\b"
    r"(?!`| (is|are|of|has)\b)",
    re.IGNORECASE,
)
QUESTION = re.compile(r"(Is|Are|Do|Does|Can|Which|What)\b")
# These words, before a phrase, bring in an input even in an instruction: "of a non-empty list".
BRINGS_IN_AN_INPUT = re.compile(
    r"\b(of|in|from|for|on|over|between|through|against|given|takes|accepts|sort|scale) (an?|two|three|both)"
    r"( [\w-]+,?){0,4} $|`\w+`,? (an?|is|are) [\w ,-]*$",
    re.IGNORECASE,
)
# An adjective after one of these picks some items out of all: "the largest positive number".
PICKS_SOME = re.compile(
    r"\b((?<!is )(?<!are )the|only|each|every|any|first|last|next|\w+est|(sum|number|mean|product) of) $", re.IGNORECASE
)
CONDITION_WORDS = (
    r"assume|guaranteed|(?<=is )always|always (?:has|have|comes?|starts?|ends?)"
    r"|(?:(?<=is )|(?<=are ))(?<!that is )never"
    r"|(?<!with )(?:every|no) \w+ [\w ]*(?:is|has)|only occurs?|occurs? only|alternate"
    r"|(?<=` )(?:does not|must|cannot)|than (?:at )?the (?:one before|previous)"
)
VERB = re.compile(r"(?i)\b(is|are|be|has|have|holds?|contains?|maps?|gives|lists|visits|appears?|comes? in|assum\w+)\b")
NEGATION = re.compile(r"\b(not|never|no|none|nor|neither|cannot|nobody|without)\b|n't", re.IGNORECASE)


class Sentence(NamedTuple):
    text: str
    # The start of the entry that it belongs to, such as "steps (int): ".
    entry: str
    # The sentence before it, if it begins with a word such as "They".
    antecedent: str


class Phrase(NamedTuple):
    """A match of a pattern in a sentence."""

    match: re.Match[str]
    sentence: Sentence

    @property
    def before(self) -> str:
        return self.sentence.text[: self.match.start()]

    @property
    def after(self) -> str:
        return self.sentence.text[self.match.end() :]

    @property
    def clause(self) -> str:
        """The words of its own clause that come before it."""
        return FRESH_CLAUSE.split(re.sub(r"\([^()]*\)", "", self.before))[-1]

    @property
    def is_negated(self) -> bool:
        """Whether a word such as "never" or "no" governs it."""
        return bool(NEGATION.search(re.split(r"[,;:(]| and | but ", self.before)[-1]))

    @property
    def brings_in_an_input(self) -> bool:
        """Whether it is part of words such as "given a sorted list" or "of the sorted list `items`"."""
        is_after_the = re.search(r"(?i)(\b(of|in|from|for)|^is|^does) the $", self.clause)
        is_before_an_input = re.match(r" ([\w-]+ ){0,3}(`|(list|array|matrix|grid|string|sequence)\b)", self.after)
        return bool((is_after_the and is_before_an_input) or BRINGS_IN_AN_INPUT.search(self.clause))

    @property
    def is_of_all_inputs(self) -> bool:
        if CONDITIONAL.search(self.clause):
            return False
        is_of_the_answer = INSTRUCTION.search(self.clause.strip()) or QUESTION.match(self.clause)
        return self.brings_in_an_input or not is_of_the_answer

    @property
    def is_asserted(self) -> bool:
        """Whether a verb or a name ties it to a subject. A fragment such as "Sorted, no repeats" is of the answer."""
        follows_a_name = re.search(r"(^[a-z_]\w*|`|\(\w*),? ?$|\b(an?|two|all|both) ([\w-]+,? )?$", self.before)
        is_predicate = (
            VERB.search(self.before) or VERB.match(self.after.strip()) or self.match[0].startswith(("are ", "have "))
        )
        return bool(self.sentence.entry or self.brings_in_an_input or follows_a_name or is_predicate)

    @property
    def picks_some(self) -> bool:
        return bool(PICKS_SOME.search(self.before)) and not self.brings_in_an_input and "`" not in self.after[:30]


class Prose:
    """The sentences of a docstring, without its examples and its sections on the result."""

    def __init__(self, task: str) -> None:
        text = RESULT_SECTION.sub("", EXAMPLE.sub("", task)).replace("≤", "<=").replace("≥", ">=").replace("``", "`")
        self.text = " ".join(text.split())
        paragraphs = re.split(r"\n\s*\n", ENTRY.sub(lambda entry: f"\n\n{entry[0]}", text))
        self.sentences = [sentence for paragraph in paragraphs for sentence in _sentences(paragraph)]
        self._with_statements: set[Sentence] = set()

    def says(self, pattern: str) -> bool:
        """Say whether the words are anywhere in the task."""
        return bool(re.search(rf"\b(?:{pattern})", self.text, re.IGNORECASE))

    def phrases(self, pattern: str) -> Iterator[Phrase]:
        for sentence in self.sentences:
            for match in re.finditer(rf"(?<![\w-])(?:{pattern})(?![\w-])", sentence.text, re.IGNORECASE):
                yield Phrase(match, sentence)

    def statements(self, pattern: str, negated: bool = False) -> list[Phrase]:
        """Find the phrases that are stated of all inputs or, if `negated`, of none."""
        found = [each for each in self.phrases(pattern) if each.is_of_all_inputs and each.is_negated == negated]
        self._with_statements.update(phrase.sentence for phrase in found)
        return found

    def allows(self, pattern: str) -> list[Phrase]:
        """Find where the task says that some inputs are so, as in "may be empty" or "in any order"."""
        return [phrase for phrase in self.phrases(pattern) if not INSTRUCTION.search(phrase.clause.strip())]

    def unread(self) -> list[str]:
        """List the sentences that sound like conditions on the inputs, and in which no statement has been found."""
        likely = dict.fromkeys(phrase.sentence for phrase in self.phrases(CONDITION_WORDS) if phrase.is_of_all_inputs)
        return [sentence.text for sentence in likely if sentence not in self._with_statements]

    def descriptions(self, adjective: str, negated: bool = False) -> list[Phrase]:
        """Find the statements in which an adjective describes an input, and does not pick out a part of one."""
        return [
            phrase for phrase in self.statements(adjective, negated) if phrase.is_asserted and not phrase.picks_some
        ]


def _sentences(paragraph: str) -> Iterator[Sentence]:
    entry, previous = ENTRY.match(paragraph), ""
    for text in filter(None, SENTENCE_END.split(" ".join(paragraph.split()))):
        refers_back = re.match(r"(They|It|Its|Their|These|Both|Each|All)\b", text)
        yield Sentence(text, entry[0] if entry else "", previous if refers_back else "")
        previous = text


def number_in(text: str) -> int | float:
    if text.lower() in NUMBER_WORDS:
        return NUMBER_WORDS[text.lower()]
    numerator, _, denominator = text.partition("/")
    if denominator:
        return int(numerator) / (int(denominator) or 1)
    return float(text) if "." in text else int(text)
