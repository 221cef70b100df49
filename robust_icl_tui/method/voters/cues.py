"""The phrases that set a word's context, and those that end their reach.

A phrase is places parted by spaces, and `|` parts the words that may stand in one place. `!` before
them means any other word, `~` that they are regular expressions, and `$` is a sentence's edge. A
place in `<>` must be there, but is no part of the cue. Words are spelt as `tokens.folded` gives.
"""

from typing import NamedTuple


class Scope(NamedTuple):
    cues: tuple[str, ...]
    until: tuple[str, ...] = ()
    """What ends it, beside a new clause."""
    words: int = 1000
    backward: bool = False
    exclusive: bool = False
    """Whether its words can then be no later rule's cue."""


KIN = (
    "mother|father|mom|mum|dad|parent|parents|sister|sisters|brother|brothers|sibling|siblings|son|"
    "sons|daughter|daughters|aunt|aunts|uncle|uncles|cousin|cousins|niece|nephew|grandmother|"
    "grandfather|grandma|grandpa|grandparent|grandparents|grandson|granddaughter|wife|husband|"
    "spouse|partner|boyfriend|girlfriend|roommate|flatmate|housemate|friend|friends|coworker|"
    "coworkers|colleague|colleagues|classmate|classmates|neighbor|neighbour|relatives|mgm|pgm|donor"
)
_BE = "is|are|was|were|be|been|being"
_HAVE = "has|have|had"
_NOT = "not|t|never|cannot"
_OWN = "his|her|their|the|my|your|a|s"
_SEEN = (
    "seen|identified|present|visualized|visualised|visible|appreciated|demonstrated|evident|noted|"
    "detected|found|observed|apparent|reported|confirmed|elicited|heard|palpable|given|required|"
    "needed|started|prescribed|performed|done|involved|shown|indicated|recognized|documented"
)
_WHOLLY = "entirely|completely|fully|totally|definitely|definitively|clearly|well|yet|currently"
_OVER = "resolved|cleared|removed|stopped|discontinued|ceased|held|withheld|subsided|settled|gone"
_IN_PART = "not|t|never|partially|partly|incompletely|nearly|near|almost|largely|mostly|partial"
_TUMOR = "tumor|carcinoma|malignancy|cancer|neoplasm|neoplasia|metastasis|metastases|metastatic"
_CHANGE = (
    "change|changes|changed|increase|decrease|improvement|improved|improving|worsening|worse|"
    "better|progression|relief|relieved|response|responding|reduction|difference|growth"
)
_TELLS = (
    "says|said|states|stated|reports|reported|notes|noted|noticed|saw|found|witnessed|observed|"
    "heard|called|calls|brought|brings|describes|described|thinks|thought|feels|believes|denies|"
    "tells|told|mentions|confirms|recalls|gave|gives|present|concerned|worried|informed|updated|"
    "measured|checked|recorded|felt|rang|phoned|discovered|mentioned|described|asks|asked|requests"
)
_UNITS = "hour|hours|hr|day|days|week|weeks|wk|month|months"
_ASKS = ":|?|–|·-"
_AFTER_ANSWER = "$|,|;|(|)|–|but"
_YEAR = r"~(?:19|20)\d\ds?"

COMMA = (",",)
JOINS_LIST = ("or|nor|and",)
LIST_ITEM = (",|or|nor|and|of",)
_AND_OR_COMMA = (",|and",)
_PHRASE_END = (",|and|with|for|after|because|due|since|on|in|to|by|so|:",)

NO_CUE = (
    f"no|not|without <{_CHANGE}|only|doubt|question|wonder>",
    f"no|not|without <significant|significantly|interval|appreciable|substantial|much> <{_CHANGE}>",
    f"no|without <significant> <interval> <{_CHANGE}>",
    "no <clear|obvious|known> <cause|explanation|source|reason>",
    "no <cause|explanation|source|reason>",
    f"{_NOT} <help|helped|helping|relieve|ease|eased|affect|explain|improve|control|controlled>",
    f"{_NOT} <able|ready|willing|want|wish> <to> <quit|stop>",
    f"{_NOT} <been> <able> <to> <quit|stop>",
    "not otherwise specified",
    "no special|specific type",
    "without difficulty|complication|complications|incident|delay|contrast|warning",
    "without iv|intravenous contrast",
    "<record|room|bed|ward|case|accession|lot|serial|hospital|specimen|unit|ref|tel|id> no",
    r"no <~\d+> <!cm|mm|or>",
    "<whether> <or> not",
    "gram|triple|false|coagulase|culture negative|neg",
    f"{_IN_PART} {_OVER}|resolution|quit",
    f"{_IN_PART} {_WHOLLY}|been|complete|quite {_OVER}|resolution|quit",
    f"<to|will|should|must|cannot|can|could|might|may|be> quit|{_OVER}",
    r"<~\d\d?|in|since|of|on|last|early|late|mid|until|from|\d+(?:st|nd|rd|th)> may",
    r"may <~\d+|\d+(?:st|nd|rd|th)>",
    f"<{_UNITS}> history|hx",
    f"<{_UNITS}> <s> history|hx",
    "history of present|presenting",
    f"<year|years|yr|yrs|y|{_UNITS}> old",
    "prior <to>",
    "prior|previous|old <study|studies|exam|examination|film|films|imaging|scan|ct|radiograph>",
    f"{KIN} <{_TELLS}|of>",
    f"{KIN} <{_BE}|{_HAVE}|who|also> <{_TELLS}>",
    f"<by|per|with|to|from> {KIN}",
    f"<by|per|with|to|from> <{_OWN}> {KIN}",
    f"<as|like> <{_BE}|{_HAVE}|did|does> <{_OWN}> {KIN}",
    f"<like|unlike|as> <{_OWN}> {KIN}",
    f"<old> {KIN}",
    f"{KIN} <at> <bedside|the>",
)
NEW_CLAUSE = (
    "but|however|although|though|except|aside|apart|otherwise|whereas|while|despite|;",
    "<!not|t|as> yet",
    "other <than>",
    "<!if|whether|that|unless|when> there <is|are|was|were>",
    "pero|mais|aber|maar",
)
NEW_STATEMENT = (
    f"<!{_NOT}|no|been|be|being|or|nor|to|longer|ever|previously> admitted|presents|presented|"
    "presenting|complains|complaining|endorses|admits|developed|diagnosed|continues|takes|started",
    f",|and <{_HAVE}|reports|now|he|she|patient|pt|is|was|still|only|just|then|remains|shows>",
    ",|and <says|states|notes|describes|feels|needs|requires>",
    r", <~\w{3,}(?:ed|ing)> <a|an|the|his|her>",
    f", <and|with> <{_OWN}|an>",
    ", <a|an|the|his|her|on|with|so|using|taking|does>",
    ",|and <mild|moderate|severe|small|persistent|stable|ongoing|known|likely|probable|marked>",
    f"<!{_NOT}> positive <for>",
    ", <pos|positive>",
    "<!consistent|compatible|associated|problems|problem|issues|trouble|difficulty|diagnosed|"
    "treated|treatment|contact|keeping|interference|infection|presented|present|admitted> with",
    "which|who|because|until|after",
    "due|secondary|owing|leading <to>",
    "caused|complicated|followed <by>",
    f"<!{_NOT}|been> found|noted|known|seen|shown <to> <have|be>",
    "and <a|an>",
    "<!that|think|believe|feel|evidence|sign|indication|suggestion|has|does|did|is|was> he|she",
    "causing|resulting|requiring|since|then",
    f"<!{_NOT}|been|be|being|or|nor|ever|previously> treated|referred|hospitalized|hospitalised",
)
"""These end a denial, and most other scopes."""

DENIES_LIST = (
    "no <!longer|$>",
    "without|neither|nor|denies|denied|deny|denying|nil|zero",
    "negative|neg for",
    "negatives :",
    "nothing to suggest|indicate|support",
    "nothing suggestive|suspicious|concerning",
    "<:|,|$> neg <!$|,>",
    "none of",
    "never any",
    "free|clear|absence|lack|devoid of",
    "w o",
    f"{_NOT} have|had|report|show|endorse|complain|demonstrate|reveal|experience|experienced|"
    "describe|describes|see|identify|noticed|notice|contain|develop|developed|find|suggest",
    f"{_NOT} been troubled|bothered",
    "fails|failed to show|reveal|demonstrate",
    "sin|niega|sans|aucun|aucune|kein|keine|keinen|keiner|ohne|senza|nessun|nessuna|nega|sem|nao|"
    "geen|zonder",
    "pas|absence|ausencia de|d",
)
KNOWN = (
    "<!evidence|sign|signs|recurrence|return|any|none|absence|free|negative|history|symptoms> "
    "of|from|during|about|for the|his|her|their|this|known",
)
"""What follows is taken for granted, even within a denial: "no injury from the fall"."""

OPTIONS = ("yes", "y", "present", "positive", "no", "n", "absent", "negative", "none", "unknown")
YES_OPTIONS = OPTIONS[:4]
_NO = "no|n|nil|never|denies|0|false|f|neg|-|⊖|non|nein"
ANSWERS = {
    "UNANSWERED": (
        f"<{_ASKS}> n a",
        f"<{_ASKS}> na|unknown|unk|pending|indeterminate|undetermined",
        f"<{_ASKS}|{_BE}> not assessed|asked|specified|stated|applicable|known|recorded|evaluated|"
        "tested|examined|available|mentioned|assessable|submitted|sampled",
        "cannot be assessed|determined|evaluated",
    ),
    "DENIED": (
        f"<{_ASKS}> {_NO} <{_AFTER_ANSWER}>",
        f"<{_ASKS}> {_NO} <!$> <:|?>",
        f"<{_ASKS}> no|n|nil|0|neg <!$> <!$> <:|?>",
        f"<{_ASKS}> none|absent|denied|uninvolved|nonreactive|undetectable <!☐|☒>",
        f"<{_ASKS}> negative <!for|☐|☒>",
        f"<{_ASKS}> not {_SEEN}",
        f"<{_ASKS}> no evidence|sign|signs <{_AFTER_ANSWER}|seen|identified|found>",
        f"<{_ASKS}> no !$ evidence|sign|signs <{_AFTER_ANSWER}|seen|identified|found>",
        "<?> no|never|nope <!☐|☒>",
        "<?> <a|answer|patient> <:> no|never|none",
    ),
    "STATED": (
        f"<{_ASKS}> yes|y|present|true|si|oui|ja <!☐|☒>",
        f"<{_ASKS}> +|positive|pos <{_AFTER_ANSWER}>",
        "<?> <a|answer|patient> <:> yes",
    ),
}

_BACK = (",|with|:|which|who|(",)
_VERB_DENIED = ("not|t|never <!$>",)
SCOPES = {
    "POSSIBLE": (
        Scope(
            (
                f"{_NOT} be excluded|ruled",
                f"{_NOT} be {_WHOLLY} excluded|ruled",
                f"{_NOT} been excluded|ruled",
                f"{_NOT} excluded|ruled",
                f"{_NOT} {_WHOLLY} excluded|ruled",
                f"{_BE} possible|suspected|questioned|considered|equivocal|uncertain",
                "possible|suspected|equivocal|indeterminate <$|,>",
            ),
            backward=True,
            exclusive=True,
        ),
        Scope(
            (f"{_NOT} exclude|rule", f"{_NOT} {_WHOLLY} exclude|rule", "not sure|certain|clear"),
            exclusive=True,
        ),
        Scope(("versus|vs", "? <$>"), words=5, backward=True),
        Scope(
            (
                "may|might|could|possible|possibly|question|questionable|questioned|suspect|"
                "suspected|suspicious|suspicion|concern|concerning|whether|considerations|"
                "differential|versus|vs|equivocal|presumed|query|suggest|suggests|suggesting|"
                "suggestive|perhaps|poss",
                "<$|,|:|(|–> ?",
            ),
            ("which|who|because|admitted|;",),
        ),
    ),
    "DENIED": (
        Scope(
            (
                f"are|were not {_SEEN}",
                f"are|were not {_WHOLLY} {_SEEN}",
                "are|were absent|negative|denied|excluded",
                "are|were all|both absent|negative|denied|excluded",
            ),
            ("with",),
            backward=True,
        ),
        Scope(
            (
                f"not {_SEEN}",
                f"not {_WHOLLY}|been|be {_SEEN}",
                "ruled out <$|,|by|on|with|after|at|in|and|this|today|(>",
                f"{_BE} absent|negative|denied|excluded|declined|refused",
                "absent|negative|neg|denied|none|excluded|declined|refused|no <$|,|;|)|(>",
                f"negative for {_TUMOR}",
            ),
            _BACK,
            backward=True,
        ),
        Scope(("negative|neg <!for>", "free <!of|from|air|fluid|t4|t3>"), words=1, backward=True),
        Scope(_VERB_DENIED, (*NEW_STATEMENT, *_AND_OR_COMMA), words=6),
        Scope(
            (
                "instead of",
                "rather than",
                "ruled|rules out",
                "excluded|excludes <!by|on|from|$>",
                "declined|declines|refused|refuses",
                "cannot|unable take|tolerate",
                "unable to take|tolerate",
            ),
            _PHRASE_END,
        ),
        Scope(("non",), words=1),
        Scope(("<$|,> absent|negative",), _PHRASE_END, words=2),
    ),
    "PERHAPS_DENIED": (
        Scope(_VERB_DENIED, (*NEW_STATEMENT, *_AND_OR_COMMA), words=12),
        Scope(
            (": <no> <definite|definitive|unequivocal|convincing|obvious|evidence>",),
            (",|:",),
            words=3,
            backward=True,
        ),
        Scope(("unlikely|doubtful <!to>", "less likely <$|,>"), _BACK, backward=True),
        Scope(
            ("unlikely", "<!no|without> doubt", "low suspicion|probability"), NEW_STATEMENT, words=6
        ),
    ),
    "OTHER_PERSON": (
        Scope(
            (
                KIN,
                "family history|hx|member|members",
                "fh|fhx",
                f"<{KIN}> who <!{_TELLS}>",
                f"<{KIN}> <,> who <!{_TELLS}>",
                "exposed|exposure to",
                "contact|contacts with",
                "another|other|several|many patient|patients|resident|residents|child|children|"
                "kids|people|students|staff",
                "others|everyone|someone",
            ),
            ("<!and|as|when|where> he|she|patient|pt", "and <he|she|patient|pt>", "personal"),
        ),
        Scope(
            (
                f"in|( {KIN}",
                f"in {_OWN}|maternal|paternal|two|both {KIN}|family",
                f"in {_OWN} maternal|paternal|older|younger|twin {KIN}",
                f"–|: {KIN} <$|,>",
            ),
            (",|:",),
            words=6,
            backward=True,
        ),
        Scope(("exposure|contact|contacts",), words=1, backward=True),
    ),
    "ALLERGY": (
        Scope(
            (
                "allergic|allergy|allergies|intolerant|intolerance|hypersensitivity to|of|:",
                "reaction|anaphylaxis to|with",
            ),
            (*NEW_STATEMENT, "so|given|treated|prescribed|received"),
        ),
        Scope(("allergy|allergies|intolerance", "allergic <$|,|patient|so>"), COMMA, 1, True),
    ),
    "HYPOTHETICAL": (
        Scope(
            (
                "<!as|even> if|unless",
                "<$|,|or|and|return|call|us> should",
                "should <you|he|she|they|any|there>",
                "in case|event",
                "dial|ring|phone <~\\d{3}>",
                "in the event",
                "<!a|the|phone|on|of|his|her> call|return|seek <!of|from|visit>",
                "come back",
                "contact|notify|phone|ring|tell|inform|attend <the|your|us|a|an|md|doctor|gp|if>",
                "please <!see|note|refer|evaluate|assess|review|correlate>",
                "for|with|report|of any <!further|prior|previous>",
                "effects|complications|risks such as",
                "effects|symptoms|signs to watch|look",
                "possible|potential|common side|adverse",
                "to be used|given|taken for|in|when",
                "when|whenever you",
                "explained|discussed <the> <risk|risks|signs|possibility>",
                "instructed|told|advised|asked|encouraged to report|notify|contact|attend|go|ring",
                "watch|monitor|monitored|monitoring|observe|observed|look|alert for|out",
                "warned|warn|cautioned|educated|education|counseled|counselled|leaflet",
                "risk|risks|chance of|for|include|including|includes",
                "prevent|preventing|avoid|avoiding",
                "prevention|prophylaxis|protection of|for|against",
                "vaccinated|vaccine|vaccination|immunized|immunised against",
                "needed|required|prn for",
                "prn",
                "may|can|could|might cause|develop|experience|lead|include",
                "would",
            ),
            ("follow <up>", "because|given|since", "due <to>", "for|of <his|her|their>"),
        ),
        Scope(
            ("develop|develops|occur|occurs|recur|recurs|arise|arises <$|,>",),
            (",|to|will|and",),
            words=4,
            backward=True,
        ),
        Scope(
            (
                "precaution|precautions|prophylaxis|prevention|risk|risks|education|warnings|"
                "vaccine|vaccination|immunization|immunisation|shot|jab|prophylactic",
            ),
            _PHRASE_END,
            words=1,
            backward=True,
        ),
    ),
    "ENDED": (
        Scope(
            (
                f"{_BE}|{_HAVE}|now|completely|since|fully {_OVER}",
                f"{_OVER}|completed <$|,|;|(|on|in|at|after|last|due|because|by|with|and>",
                rf"{_OVER}|completed <~\d+|yesterday|today|for|before|prior|when|since|following>",
                f"no longer {_SEEN}",
                "as a child|teenager|teen|baby|student",
                "in childhood|infancy|college",
                f"until {_YEAR}",
                "on hold",
                f"{_BE} changed|switched|converted to",
                f"{_BE} replaced by|with",
            ),
            (",|and|with|which|who",),
            backward=True,
        ),
        Scope(("quit <!smoking|drinking|using>", f"{_ASKS} former|ex|past"), (), 10, True),
        Scope(
            (
                "quit|stopped|discontinued|discontinue|ceased|former|formerly|ex|resolved|"
                "childhood|withheld|held|holding",
                "used to",
                "previously on|took|taking|smoked|used|drank",
                "no longer",
                "gave|given up",
                "resolution|removal|discontinuation of",
                "recovered|switched|changed|converted from",
                "<$|,|taken|weaned|came|come|now|is|been|remains|currently> off",
                "completed|finished",
                "abstinent|abstains|abstaining from",
            ),
            (",|and|with|for|after|because|due|since|to|by|so|:|in",),
            words=5,
        ),
    ),
    "INDICATION": (
        Scope(
            (
                "rule out",
                "r o",
                "to exclude",
                "evaluate|evaluation|eval|assess|assessment|screening|screen|screened|tested|"
                "testing|workup|check for",
            ),
            NEW_STATEMENT,
        ),
        Scope(("protocol|workup|screening|screen",), _PHRASE_END, words=1, backward=True),
    ),
    "PLANNED": (
        Scope(
            (
                "advised|advise|recommend|recommended|recommends|consider|considering|will|"
                "offered|scheduled|planned|planning|awaiting",
                "scheduled|candidate|plan|plans|referred for|to",
            ),
            (
                *NEW_STATEMENT,
                "<!scheduled|candidate|plan|plans|referred|planned> for",
                "continue|stop|quit|cut|reduce|increase|remain|that|of|given",
            ),
        ),
        Scope((f"{_BE} advised|recommended|planned|scheduled|offered <!to>",), _BACK, 4, True),
    ),
    "UNSETTLED": (
        Scope(("you|your|should|must|may|discussed|except|unless|nothing|none|against|avoided",)),
        Scope(
            ("discussed|explained|considered|ordered|requested|pending|avoided",), COMMA, 6, True
        ),
    ),
    "PAST": (
        Scope(("history|hx of", "hx|pmh|pmhx", "h o", "s p", "status post"), NEW_STATEMENT),
        Scope(("previous|previously|prior|old|remote|healed|past",), _PHRASE_END, words=5),
        Scope(
            (
                "years|year|yrs|months ago",
                f"in {_YEAR}",
                "in the past",
                "in remission",
                "last year",
            ),
            COMMA,
            words=8,
            backward=True,
        ),
    ),
}
"""For each context, its rules. They are applied in this order."""

FOREIGN = (
    "de|la|el|los|las|del|con|una|que|por|le|les|des|est|et|du|avec|une|der|und|das|mit|ist|nicht|"
    "seit|il|di|che|het|een|van|uma|com|ve|yok|bir|nie|jest|och|inte|ikke|og|ei|tidak"
)
ENGLISH = (
    "the|of|and|with|is|are|was|were|has|have|had|for|to|in|on|at|by|not|or|this|that|does|did|"
    "what|which|any|patient|there|he|she"
)
