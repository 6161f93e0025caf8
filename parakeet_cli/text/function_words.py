"""The small words of each language, such as articles and prepositions, which belong with the word after them."""

from collections import Counter
from collections.abc import Iterable

_LISTED = {
    "bg": "без в във върху до за зад из към между на над о от по под пред преди през при с след според срещу със у "
    "чрез",
    "cs": "bez během do k ke kolem kvůli mezi na nad o od okolo po pod podle pro proti před přes při s u v ve vedle "
    "z za ze",
    "da": "ad af bag blandt de den det efter en et for fra før gennem hos i med mellem mod om over på til uden "
    "under ved",
    "de": "ab am an ans auf aufs aus außer bei beim bis das dem den der des die durch ein eine einem einen einer "
    "eines für gegen hinter im in ins mit nach neben ohne seit trotz um unter vom von vor wegen während zu "
    "zum zur zwischen über",
    "el": "ένα έναν ένας από για ενός η κατά με μετά μέχρι μια μία μιας ο οι παρά προς σε στα στη στην στις στο "
    "στον στους τα τη την της τις το τον του τους των χωρίς ως στι τι στου προ",
    "en": "a about above across after against along among an around as at before behind below beneath beside "
    "between beyond by despite during except for from in inside into near of off on onto outside over per "
    "since than the through throughout to toward towards under until upon via with within without",
    "es": "a al ante bajo con contra de del desde durante el en entre hacia hasta la las lo los mediante para por "
    "según sin sobre tras un una unas unos",
    "et": "alates enne ilma keset kuni läbi mööda piki pärast vastu üle ümber",
    "fi": "ennen ilman keskellä kohti lähellä paitsi vailla vasten",
    "fr": "après au aux avant avec chez contre d'un d'une dans de depuis des du dès en entre envers jusqu'à "
    "jusqu'au la le les malgré par parmi pendant pour sans selon sous sur un une vers à",
    "hr": "bez do iz između iznad ispod k ka kod kroz među na nad nakon o od oko po pod pred preko prema pri prije "
    "protiv s sa u uz za zbog",
    "hu": "a az egy",
    "it": "a ad agli ai al alla alle allo con da dagli dai dal dalla dalle dallo degli dei del della delle dello di "
    "fra gli i il in la le lo negli nei nel nella nelle nello per senza su sugli sui sul sulla sulle sullo "
    "tra un una uno verso",
    "lt": "ant apie be dėl iki iš link nuo pagal pas per po prie prieš pro su tarp už virš į",
    "lv": "aiz ap ar bez caur gar kopš līdz no pa par pie pirms pret pār pēc starp uz virs zem",
    "mt": "bejn bi bla fi fuq ġo għal għand lejn lil ma' mill minn mingħajr qabel sa ta' taħt wara",
    "nl": "aan achter bij boven de door een het in langs met na naar naast om onder op over sinds te tegen tijdens "
    "tot tussen uit van vanaf via voor zonder",
    "pl": "bez dla do ku między na nad o obok od około po pod podczas przed przez przy u w we według wśród z za ze",
    "pt": "a ao aos após as até com contra da das de desde do dos em entre na nas no nos num numa o os para pela "
    "pelas pelo pelos por sem sob sobre um uma umas uns à às",
    "ro": "a ai al ale cu către de despre din dintre după fără la lângă niște o pe pentru peste prin până spre sub "
    "un unei unui în între",
    "ru": "без в во для до за из из-за из-под к ко между на над о об около от перед по под после при про против "
    "ради с со среди у через",
    "sk": "bez cez do k ku kvôli medzi na nad o od okolo po pod podľa počas pre pred pri proti s so u v vo z za zo",
    "sl": "brez do h iz k med na nad o ob od okoli po pod pred pri proti s skozi v z za zaradi čez",
    "sv": "av bakom bland de den det efter en enligt ett från för före genom hos i inom med mellan mot om på till "
    "under ur utan vid åt över",
    "uk": "без біля в від для до з за зі крізь між на над о перед по при про проти під після серед у через із",
}
ARTICLES_AND_PREPOSITIONS = {code: frozenset(words.split()) for code, words in _LISTED.items()}
_SUBJECTS = {  # pronouns that cannot also be objects
    "da": "jeg vi hun",
    "de": "ich wir er du",
    "en": "i i'm i've i'll i'd we we're we've we'll we'd they they're they've they'll they'd he he's he'd he'll she "
    "she's she'd she'll it's that's there's what's you're you've you'll you'd",
    "es": "yo",
    "fr": "je j'ai il elle on c'est tu ils",
    "it": "io",
    "nl": "ik we hij",
    "pl": "ja",
    "pt": "eu",
    "ru": "я мы он она они",
    "sv": "jag vi hon",
    "uk": "я ми він вона",
}
_CONJUNCTIONS = {
    "bg": "и но или че", "cs": "a ale nebo že", "da": "og men eller", "de": "und aber oder dass weil wenn",
    "el": "και αλλά ή ότι", "en": "and but or if because whether although", "es": "y pero o que porque",
    "et": "ja aga või et", "fi": "ja mutta tai että", "fr": "et mais ou que", "hr": "i ali ili",
    "hu": "és vagy hogy", "it": "e ma o che", "lt": "ir bet arba kad", "lv": "un bet vai ka", "mt": "u imma jew li",
    "nl": "en maar of omdat", "pl": "i ale albo że", "pt": "e mas ou que", "ro": "și dar sau că",
    "ru": "и но или что", "sk": "a ale alebo že", "sl": "in ali ampak", "sv": "och men eller", "uk": "і але або що",
}  # fmt: skip
SUBJECTS = {code: frozenset(words.split()) for code, words in _SUBJECTS.items()}
CONJUNCTIONS = {code: frozenset(words.split()) for code, words in _CONJUNCTIONS.items()}
_ENGLISH_DETERMINERS = "a an the my your our their"
_ENGLISH_OTHERS = (
    "it you this that these those there any some its his her me us them not so then just like also "
    "what when where how why who which is are was were am be been do does did have has had can could would should "
    "don't doesn't didn't haven't hasn't isn't wasn't can't "
    "something anything nothing everything someone anyone everyone maybe probably actually"
)


def is_function_word(word: str, language: str | None) -> bool:
    """Return True for a word with only a grammatical meaning, given in lower case. Only English has a full list."""
    is_other = language == "en" and word in _ENGLISH_OTHERS.split()
    return is_other or binds_to_next(word, language) or needs_more(word, language)


def needs_more(word: str, language: str | None) -> bool:
    """Return True if a sentence can hardly end with this word, which is given in lower case."""
    if language == "en" and word in _ENGLISH_DETERMINERS.split():
        return True
    return word in SUBJECTS.get(language or "", ()) or word in CONJUNCTIONS.get(language or "", ())


def binds_to_next(word: str, language: str | None) -> bool:
    """Whether a line should not end here. After any punctuation it may."""
    return word.lstrip('"«“(¿¡').lower() in ARTICLES_AND_PREPOSITIONS.get(language or "", ())


class LanguageFromText:
    """Estimates the language of a text that comes without one, from its articles and prepositions."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def after(self, words: Iterable[str]) -> str | None:
        self._counts.update(code for word in words for code in _LISTED if binds_to_next(word, code))
        return max(self._counts, key=lambda code: (self._counts[code], code == "en"), default=None)
