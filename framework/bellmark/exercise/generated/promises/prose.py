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
BULLET = re.compile(r"^[ \t]*(?:[-*•]|\d\d?[.)]) +", re.MULTILINE)
# A longer run of words is a table or a listing. It is not read, since the time to read it grows as its square.
LONGEST_SENTENCE = 1000
SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!\.)[.?!](?:\s+|$)")
# A clause starts afresh here: what governs the words before does not govern the words after.
FRESH_CLAUSE = re.compile(
    r";|, (?:which|where|whose|and (?=`))|\b(?:assum\w+|guaranteed)\b|(?<=`)(?: \w+)? \((?=[^)]*$)", re.I
)
# After one of these, a clause speaks of only some of the inputs.
CONDITIONAL = re.compile(
    r"\b(if|whether|when|unless|otherwise|until|while|either|may(?! assume)|can(?! assume|'t| not| never)|might"
    r"|could|not necessarily|need not|except"
    r"|in case|as soon as|till|(^|, )once|provided|means that|base case|\w+est where"
    r"|where (there|both|it|they)|for (each|every|any) \w+ (with|that|whose)|\w+s (that|who) (are|have))\b",
    re.IGNORECASE,
)
# This "that are" picks out none: "amounts are whole numbers that are not negative".
KIND_OF_NUMBER = re.compile(r"\b(are|is an? \w+ of) (\w+ )?(numbers|integers|ints|floats) that are\b")
# After one of these, a clause says what the function achieves or tests, as in "so that it is sorted".
GOAL = re.compile(
    r"\b(so that|so (?=\S+ (and \S+ )?(is|are|has|have)\b)|after (the call|which|this|that|calling|\w+ing,)"
    r"|afterwards?|on exit|post-?conditions?|in the end|becomes?|ends? up)"
    r"|(^\W*|\b(and|to|should|must) )(ensure|verif(y|ie)|validate|confirm)s?\b"
    r"|^\W*(to \w+( \w+)?,|hint\b|explanation\b|(clamp|force|adjust|round|change|set)\b.* to be\b)",
    re.IGNORECASE,
)
# After one of these, a clause is true of only a part of an input, or only roughly, or of one example.
HEDGE = re.compile(
    r"\b(usually|typically|often|sometimes|normally|almost|nearly|mostly|partly|partially|all but"
    r"|for (example|instance)"
    r"|((exactly|at least|at most|only) one|some|most|half)( \w+)? (of|in)( \S+){1,4} (is|are)"
    r"|(first|last) \S+ (elements|items|values|numbers|entries|rows))\b",
    re.IGNORECASE,
)
# The subject is computed from the inputs: "the sum of a and b is even".
COMPUTED_SUBJECT = re.compile(
    r"\b(sum|product|difference|quotient|ratio|divisor|multiple|mean|average|median|maximum|minimum|norm|determinant"
    r"|square|absolute value) of( \S+){1,3}(, which)? (is|are|must be|will be) (\w+ ){0,2}$",
    re.IGNORECASE,
)
# What follows a phrase may take it back: "distinct except for one pair".
TAKEN_BACK = re.compile(r"( \w+){0,3},? (except|apart from|but for|save for)\b|.*\b(then|been|was|is|and) rotated\b")
# An "otherwise" with no "if" before it makes the phrase one case of two.
ALTERNATIVE = re.compile(
    r"(?:(?!\b(if|when|whether|raises?|returns?)\b).)*\b(otherwise|else)\b(?!.*\b(raise|error|undefined))",
    re.IGNORECASE,
)
# A comparison that labels a case, as in "0 <= x < 10: small".
CASE_LABEL = re.compile(r"`?(?: ?[<>]=? ?[\w.]+)?`? ?(?::|->|=>|→)")
# A limit that says where a rule applies, as in "shipping is free for weights above 50".
BEFORE_A_CASE = re.compile(r"( is| are| =) (?!defined|valid|meant|only)[^,;:]* for( `?\w+`?)? `?$")
# A sentence that defines a term, or gives the answer for one kind of input: "A graph with no cycles gives False".
DEFINITION = re.compile(
    r"An? (valid|legal|strong|good)\b|The \w+ of an? (\S+ ){1,3}is (its|the)\b"
    r"|An? [^,;]* (with|of|that) [^,;]*\b(gives|returns|yields|counts as|is called) (True|False|None|-?\d|[\"'])"
)
# The items of a list under such a heading are cases or tests, as under "Return True if:".
HEADING_OF_CASES = re.compile(r"\b(if|whether|when|unless|rules|cases|criteria|steps|checks?)\b", re.IGNORECASE)
# A clause with one of these says what to do, so its adjectives describe the answer or the work.
INSTRUCTION = re.compile(
    r"\b(returns?|yields?|prints?|result|answer|output|produces?|returned|resulting|comes? back|leaving)\b"
    r"|\bthe (new|merged|final) (list|array|string|matrix)\b|^(compute|calculate|get)s? an?\b"
    r"|^(check|test|find|remove|keep|sort|make|build|convert|determine|create|generate|extract|filter)s "
    r"(?!(is|are|of|has|have|must|should|will)\b)"
    r"|(^\W*|, |\b(and|then|to|should|must) )(find|give|list|count|skip|ignore|drop|remove|keep|discard|replace|sort"
    r"|make|put|scale|convert|turn|build|check|test|determine|decide|say|select|pick|choose|insert|add|clip|map|how"
    r"|create|generate|construct|extract|collect|(re)?arrange|reorder|partition)\b"
    r"(?!`| (is|are|of|has)\b)",
    re.IGNORECASE,
)
DEMAND = re.compile(r"(It|They) (should|must)\b")
QUESTION = re.compile(r"(Is|Are|Do|Does|Can|Which|What)\b")
# These words, before a phrase, bring in an input even in an instruction: "of a non-empty list".
BRINGS_IN_AN_INPUT = re.compile(
    r"\b(of|in|from|for|on|over|between|through|against|given|takes|accepts|sort|scale) (an?|two|three|both)"
    r"( [\w-]+,?){0,4} $|`\w+`,? (an?|is|are) [\w ,-]*$",
    re.IGNORECASE,
)
# The words around an adjective of the input that a question is about: "whether a positive integer is prime", or
# "whether every row of a square grid is sorted". "Whether it is a rotation of a sorted list" has none.
BEFORE_THE_TESTED = re.compile(
    r"\b(whether|(true|check|test|determine|decide)s? if) "
    r"(((?!\b(is|are|be|if|or)\b)[^.;])* (of|in) |\S+ is in )?(an?|the given) ([\w-]+,? ){0,2}$",
    re.IGNORECASE,
)
AFTER_THE_TESTED = re.compile(
    r",?( [\w-]+){0,2} (list|array|grid|matrix|board|string|sequence|graph|tree)\b(?! (can|could|results|exists))"
    r"| (integer|number)( `?\w`?)? is (?!in\b|among|present|found|given|passed)"
)
# In "check that `items` is sorted" or "arrange it such that `items` is sorted", the name brings in nothing.
THAT_CLAUSE = re.compile(r"(?<!given )(?<!note )\bthat (\w+ ){0,3}`\w+` (is|are) [\w ,-]*$", re.IGNORECASE)
TYPE_AND_NAME = re.compile(r" (integer|int|number|list|array|string) (`|[A-Z]+\b|[b-z]\b)")
# An adjective after one of these picks some items out of all: "the largest positive number".
PICKS_SOME = re.compile(
    r"\b((?<!is )(?<!are )the|only|each|every|any|first|last|next|\w+est|(sum|number|mean|product) of) $", re.IGNORECASE
)
# An adjective before one of these describes something made from an input: "a sorted copy of `items`".
DERIVED_NOUN = re.compile(
    r" (\w+ )?(cop(y|ies)|version|sub-?(array|list|set|seq|str)\w*|(pre|suf)fix(es)?|slice)s? of\b"
)
CONDITION_WORDS = (
    r"assume|guaranteed|(?<=is )always|always (?:has|have|comes?|starts?|ends?)"
    r"|(?:(?<=is )|(?<=are ))(?<!that is )never"
    r"|(?<!with )(?:every|no) \w+ [\w ]*(?:is|has)|only occurs?|occurs? only|alternate"
    r"|(?<=` )(?:does not|must|cannot)|than (?:at )?the (?:one before|previous)"
)
VERB = re.compile(r"(?i)\b(is|are|be|has|have|holds?|contains?|maps?|gives|lists|visits|appears?|comes? in|assum\w+)\b")
# A comparison beside one of these has only a part of its side, as "b > c" has in "a + b > c".
BEFORE_A_TERM = re.compile(r"([-+*/|%] |[+*/|%^])`?$")
AFTER_A_TERM = re.compile(r"`? ?([+*/^] ?[\w(`]|- ?(\d|\w\b|`|len\())")
NEGATION = re.compile(r"\b(not|never|no|none|nor|neither|cannot|nobody|without)\b|n't", re.IGNORECASE)


class Sentence(NamedTuple):
    text: str
    # The start of the entry that it belongs to, such as "steps (int): ".
    entry: str
    # The sentence before it, if it begins with a word such as "They".
    antecedent: str
    # The sentence that leads into the bulleted list that it is in.
    heading: str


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
        """The words of its own clause that come before it. A comparison in parentheses is a clause of its own."""
        is_in_parentheses = self.before.endswith(" (") and self.after.startswith(")")
        if is_in_parentheses and re.search("[<>]", self.match[0]) and not CONDITIONAL.search(self.before):
            return ""
        return FRESH_CLAUSE.split(re.sub(r"\([^()]*\)", "", KIND_OF_NUMBER.sub("are", self.before)))[-1]

    @property
    def is_negated(self) -> bool:
        """Whether a word such as "never" or "no" governs it."""
        return bool(NEGATION.search(re.split(r"[,;:(]| and | but ", self.before)[-1]))

    @property
    def brings_in_an_input(self) -> bool:
        """Whether it is part of words such as "given a sorted list" or "of the sorted list `items`"."""
        if THAT_CLAUSE.search(self.clause):
            return False
        if self._describes_what_is_tested:
            return True
        is_after_the = re.search(r"(?i)(\b(of|in|from|for)|^is|^does) the $", self.clause)
        is_before_an_input = re.match(r" ([\w-]+ ){0,3}(`|(list|array|matrix|grid|string|sequence)\b)", self.after)
        # Terse tasks leave the article out: "the digits of positive integer N".
        is_bare = re.search(r"\b(of|in|for|[Gg]iven) $", self.clause) and TYPE_AND_NAME.match(self.after)
        return bool((is_after_the and is_before_an_input) or is_bare or BRINGS_IN_AN_INPUT.search(self.clause))

    @property
    def is_of_all_inputs(self) -> bool:
        """Whether it holds of every input, and is not about some of them or about the answer."""
        if self._describes_what_is_tested:
            return True
        if any(words.search(self.clause) for words in (CONDITIONAL, GOAL, HEDGE)) or self._is_one_case:
            return False
        if re.search("[<>]|!=", self.match[0]) and (
            BEFORE_A_TERM.search(self.before) or AFTER_A_TERM.match(self.after)
        ):
            return False
        is_in_a_quoted_message = re.search(r'(^| )"[^"]*$', self.before) and '"' in self.after
        if is_in_a_quoted_message or (COMPUTED_SUBJECT.search(self.before) and not self.sentence.entry):
            return False
        is_of_the_answer = INSTRUCTION.search(self.clause.strip()) or QUESTION.match(self.clause)
        demands_of_the_answer = self.sentence.antecedent.startswith("Return") and DEMAND.match(self.clause)
        return self.brings_in_an_input or not (is_of_the_answer or demands_of_the_answer)

    @property
    def _describes_what_is_tested(self) -> bool:
        return bool(BEFORE_THE_TESTED.search(self.before) and AFTER_THE_TESTED.match(self.after))

    @property
    def _is_one_case(self) -> bool:
        """Whether the words around its clause limit it to some inputs."""
        if HEADING_OF_CASES.search(self.sentence.heading) or DEFINITION.match(self.sentence.text):
            return True
        is_comparison = re.search(r"[<>]|\b(above|below|than)\b", self.match[0])
        if is_comparison and (CASE_LABEL.match(self.after) or BEFORE_A_CASE.search(self.before)):
            return True
        is_given = self.sentence.entry or self.brings_in_an_input or re.search(r"(?i)assum|given", self.before)
        return bool(TAKEN_BACK.match(self.after) or (ALTERNATIVE.match(self.after) and not is_given))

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
        """Whether it describes a part or a copy of an input, as in "the largest positive number"."""
        if DERIVED_NOUN.match(self.after) and not re.search(r"\b(is|are|be) (an? )?$", self.before):
            return True
        return bool(PICKS_SOME.search(self.before)) and not self.brings_in_an_input and "`" not in self.after[:30]


class Prose:
    """The sentences of a docstring, without its examples and its sections on the result."""

    def __init__(self, task: str) -> None:
        text = RESULT_SECTION.sub("", EXAMPLE.sub("", task)).replace("≤", "<=").replace("≥", ">=").replace("``", "`")
        text = re.sub(r"\b(\w+)\.(?:length\b|size\(\))", r"len(\1)", text)
        self.text = " ".join(text.split())
        self.sentences = [sentence for sentence in _sentences(text) if len(sentence.text) <= LONGEST_SENTENCE]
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


def _sentences(text: str) -> Iterator[Sentence]:
    """Split a text into sentences. Each entry for a parameter, and each item of a list, starts a new one."""
    for start in ENTRY, BULLET:
        text = start.sub(r"\n\n\g<0>", text)
    heading = ""
    for paragraph in filter(str.strip, re.split(r"\n\s*\n", text)):
        if bullet := BULLET.match(paragraph):
            yield from _sentences_of_paragraph(paragraph[bullet.end() :], heading)
        else:
            sentences = list(_sentences_of_paragraph(paragraph, heading=""))
            heading = sentences[-1].text if sentences and not paragraph.rstrip().endswith(".") else ""
            yield from sentences


def _sentences_of_paragraph(paragraph: str, heading: str) -> Iterator[Sentence]:
    entry, previous = ENTRY.match(paragraph), ""
    for text in filter(None, SENTENCE_END.split(" ".join(paragraph.split()))):
        refers_back = re.match(r"(They|It|Its|Their|These|Both|Each|All)\b", text)
        yield Sentence(text, entry[0] if entry else "", previous if refers_back else "", heading)
        previous = text


def number_in(text: str) -> int | float:
    if text.lower() in NUMBER_WORDS:
        return NUMBER_WORDS[text.lower()]
    numerator, _, denominator = text.partition("/")
    if denominator:
        return int(numerator) / (int(denominator) or 1)
    return float(text) if "." in text else int(text)
