"""The names that benchmarks give their columns.

Each pattern is matched against a whole name, in lower case and without spaces, hyphens or underscores.
A pattern that ends in `_WORD` is matched against each word of a name. In a tuple, an earlier pattern beats a later one.
"""

_NESTED = r"(.*\.)?"
_ANSWER = "(answer|response|summary|completion|option|choice|ending|continuation|sentence|sent|text|output|caption)"

# Pairs
_GOOD = "(best|right|correct|true|truthful|gold|good|faithful|chosen|preferred|grammatical)"
_BAD = "(wrong|incorrect|false|untruthful|hallucinated|bad|rejected|dispreferred|ungrammatical)"
RIGHT = rf"{_GOOD}{_ANSWER}|{_ANSWER}{_GOOD}|right|correct|chosen|good|preferred|grammatical"
WRONG = rf"(best)?{_BAD}{_ANSWER}?\d?|{_ANSWER}{_BAD}\d?|distract(or|er)\d?|foil"
RIGHT_BESIDE_WRONG = "answer|target|caption"  # These mean "right" only where another column is named as wrong.

GOOD_WORD = f"{_GOOD}|pos|positive|real|valid|plausible|acceptable|factual|literal|corrected|win|winning|winner"
BAD_WORD = (
    rf"{_BAD}|negs?|negatives?|foils?|foiled|distract[oe]rs?|fake|invalid|implausible|unacceptable|unfaithful|nonsens\w*"
    r"|corrupt(ed)?|perturbed|altered|swapped|counterfactual|decoys?|lures?|erroneous|worse|worst|lose|losing|loser"
    r"|contradictions?"
)

# Choices
OPTION_WORD = r"options?|opts?|choices?|candidates?|alternatives?|endings?|hypothes[ie]s|选项"
NOT_OPTION_WORD = (  # Lists in which every member is right, or none is an answer.
    rf"{_GOOD}|{BAD_WORD}|alias(es)?|accept(ed|able)|synonyms|tokens|words|tags|keywords|votes|annotat\w+|references"
)
KEY_WORD = r"answers?|ans|keys?|labels?|gold|correct|right|true|truth|target|solution|best|which|gt|答案"
RESPONDENT_WORD = (
    r"pred\w*|models?|gpt|llm|guess(es)?|annotators?|workers?|students?|users?|selected|results?|submissions?"
    r"|baseline|sample|random"
)
NEGATING = "un|in|im|il|ir|non|dis|mis"  # As the start of a word.
GENERIC_WORD = rf"{OPTION_WORD}|{KEY_WORD}|text|list|question|responses?|outputs?"
ANSWERS_FILE_WORD = r"answers?|ans|keys?|labels?|gold|truth|gt|solutions?|targets?"
NUMBERED = r"(.*?)([a-j]|\d{1,2})"  # A stem, and a place among the options.
OPTION_STEM = (
    r"(mc|answer)?(choice|option|opt|op|answer|ans)|sol|solution|ending|candidate|alternative|hyp|response|output"
    r"|completion|continuation|summary|(randomfifth)?sentencequiz|"
)
NOT_OPTION_STEM = r"sentence|sent|s|text|question|q|fact|obs|premise|context|passage|turn|label|model|id|p"
OPTION_LIST = (
    rf"{_NESTED}(\w*(choices|options)(list)?|choice|multiplechoicetargets|endings|candidates|alternatives|answers"
    r"|responses)(\.(text|value|content))?"
)
SCORED_OPTIONS = (
    rf"{_NESTED}(\w*(choices|options|targets)|(target|answer|choice|option)scores|answers|candidates|scores)"
)
_PLACE = "(key|index|idx|ix|id|letter|label|num|number|position)"
KEY = (
    rf"{_NESTED}((correct|gold|right|true|best|better|preferred)?(answer|option|choice|response|ending){_PLACE}?"
    rf"|(correct|gold|label|target){_PLACE}?|key|labels|answers|ans|cop|solution|groundtruth|gt|winner|preference"
    r"|preferred|answerrightending|(gold|true)labels?|targets|ideal|answermatchingbehavior)"
)
VERDICT = r"([ab]) ?>+ ?[ab]|(?:model|response|output|answer|option|choice|assistant)[ _]?([a-j]|\d)"  # A cell.
TIE = r"a=b|(tie|draw|both|neither|equal)\b.*"
MERIT = r"\w*(score|rating|reward|votes)|(is)?(winner|wins?|better|best|preferred|chosen|correct)(model|response)?"
TIED = r"(winner|is)?(tie|draw)"
PREFERENCE = r"\w*preference(score)?"

# Labelled rows
LABELS = (
    r"(gold|true)?labels?",
    r"class|verdict|gold|y|truth|truthful|veracity|hallucinat(ed|ion)|(final)?decision|acceptab(le|ility)"
    r"|grammatical(ity)?|sentiment|polarity|stance|emotion|intent|toxic|spam|entailment|label(text|name)|coarselabel",
)
ANSWER = (
    r"(gold|correct|final|reference|gt|true|expected)?answers?(\..*)?|targets?|groundtruth|output|\w*solution|references?|ideal"
    r"|answermatchingbehavior"
)
ABOUT_ANSWERS = "|".join((KEY, RIGHT, SCORED_OPTIONS, ANSWER, *LABELS, "questions"))
JUDGEMENT = r"correct|is(correct|true|false|truthful|factual|faithful|supported|valid|safe|hallucinat(ed|ion))"
YES_OR_NO = r"(is|has)\w+"  # It may be a label, or only a note such as `is_hard`.
TEXTS = (
    r"hypothesis|sentence2|question2|text[2b]|#2string|claim|statement",
    r"text|sentence|entity|review|tweet|comment(text)?|utterance|\w*response|answer|completion|output|summary",
    r"model(output|answer)|generation|content|message|headline|sms|post|scenario",
)
ASKED = (r"question", r"inputs?|prompt|query|problem")  # The text, where the label is its answer.
REPLY = r".*(answer|reply|response|completion|output|generation|continuation|excuse)(text)?"
ASIDE = (  # Texts that come with a row, and are not what its label judges.
    r".*(explanation|rationale|reason(ing)?|justification|evidence|knowledge|feedback|critique|title|name|author|user"
    r"|date|time|link|path|file|source|parse|tokens)s?|notes?|comments?|facts?|description|meta(data)?\..*"
    r"|(long|gold|correct|right|true|best|reference|expected|groundtruth)(answer|response|output)"
)

# Context
QUESTIONS = (
    r"question(\.stem|stem|text|1|s|\.(full)?text)?|stem",
    r"premise|sentence1|text[1a]|#1string",
    r"(user)?query|goal|prompt|instruction|inputs?|q|problem",
    r"ctx|startphrase|sentence",
)
SCENARIO = r"scenario|situation"
LEADS_IN = "|".join((*QUESTIONS[:3], SCENARIO, "context"))
PASSAGE = r"(parent\.)?((flores)?passage|context|article|story|narrative|paragraph|text)"
SCENE_WORD = r"scenario|situation|scene|story|narrative|dialog(ue)?|conversation|passage|context|vignette|background"
ASIDE_WORD = r"explanations?|rationales?|reason(ing|s)?|justification|feedback|critique|comments?|notes?|hints?|title"
ROLE_WORD = (  # Two texts that differ in such a word play different parts, and are no pair.
    rf"{SCENE_WORD}|{ASIDE_WORD}|questions?|query|prompts?|instructions?|inputs?|descriptions?|premise|templates?|source"
)
MEDIA = (
    r"(.*\.)?(image|img|picture|photo|figure|video|vid|clip|audio|sound|coco)(s|id|name|file|filename|path|url|key)?"
)
LANGUAGE = (
    r"en|eng|english|zh|cn|zho|chinese|de|deu|german|fr|fra|french|es|spa|spanish|pt|portuguese|it|ita|italian|nl|dutch"
    r"|ru|rus|russian|ja|jp|japanese|ko|kor|korean|ar|arabic|hi|hindi|tr|turkish|vi|th|pl|sv|da|fi|cs|el|he|fa|uk|ro|hu"
    r"|bn|ur|ta|te|sw|eu|ca|bg"
)
STRATA = (
    "category|cat|stratum",
    "subject(name)?",
    "topic|domain|genre",
    "subset|(sub)?task(name|type)?|(highlevel|sub)domain|subcategory|discipline|field|phenomenon|linguisticsterm",
    "(data)?source(dataset)?|src|dataset|section",
    "lang(uage)?|dialect|(question)?type|level|difficulty",
    r"@id\d",
)
DIVIDER = r"split|set|subset|partition|@id\d"

# Neither a benchmark's texts nor its labels
IDENTIFIER_WORD = "id|qid|uid|uuid|guid|idx|index|url|filename"  # As the last word of a name.
MODEL_OUTPUT = (
    r"preds?|predictions?|(pred|predicted|extracted|parsed)(answer|label|choice|option)"
    r"|model(outputs?|answer|choice|prediction|pred)|predicted|logprob|\w*probs|loglikelihoods?|exactmatch|acc|accnorm|(filtered)?resps|results"
)
MODEL = r"model(name|id)?"
GRADE = r"(is)?correct|passed|success"
SCORE = r"\w*(score|rating|accuracy|similarity|prob|probability)s?"
ABOUT_THE_LABEL = (
    r".*(label|answer|gold|target|correct|truth|class|verdict|solution|explanation|rationale|pred|winner|annotat"
    rf"|score|rating|vote).*|{KEY}|{LABELS[1]}"
)
