"""Clinical words that stand for one another, and those that only look alike.

Each is a regular expression for a whole word, in the spelling of `tokens.folded`.
"""

_ANY_TUMOR = r"tumors?|cancer\w*|malignan\w+|neoplas\w+"
TUMOR = (
    rf"{_ANY_TUMOR}|\w*carcinoma\w*|\w*sarcomas?|melanomas?|lymphomas?|mesotheliomas?|seminomas?"
    r"|\w*blastomas?|gliomas?|dcis"
)
_ORGANS = {
    r"adrenals?|suprarenal": r"adrenalectomy|adrenocortical|pheochromocytoma",
    r"anus|anal": r"perianal",
    r"appendix|appendiceal": r"append(?:ic)?ectomy",
    r"bladder|vesical": r"urothelial|cystectomy|cystoprostatectomy|turbt",
    r"bile|biliary": r"cholangio\w+|choledoch\w+",
    r"bones?|osseous|skeletal": r"osteo\w+",
    r"brain|cns|cerebral|intracranial": r"cerebr\w+|cerebell\w+|glio\w+|astrocytoma|craniotomy",
    r"breasts?|mammary": r"mastectomy|lumpectomy|nipple",
    r"cervix": r"(?:endo|ecto|exo)cervi\w+|trachelectomy|parametri\w+",
    r"colon|colonic|colorectal": r"\w*colectomy|sigmoid\w*|ca?ecum|ca?ecal|rectosigmoid",
    r"esophagus|esophageal": r"esophag\w+|barretts?",
    r"eyes?|ocular": r"intraocular|uvea\w*|choroid\w*|retina\w*|enucleation|ciliary|sclera\w?",
    r"gallbladder": r"cholecyst\w+",
    r"head and neck": r"laryn\w+|\w*pharyn\w+|tongue|\w*glossectomy|tonsil\w*|mouth|\w*glotti[cs]"
    r"|mandib\w+|maxill\w+|buccal|palate|parotid\w*",
    r"heart|cardiac|cardiovascular": r"myocardi\w+|coronary",
    r"kidneys?|renal": r"nephr\w+",
    r"liver|hepatic": r"hepat\w+|intrahepatic",
    r"lungs?|pulmonary|respiratory": r"bronch\w+|pneumonectomy",
    r"ovary|ovaries|ovarian": r"oophorectomy",
    r"pancreas|pancreatic": r"pancrea\w+|whipple",
    r"pleura|pleural": r"pleurectomy|mesothelioma",
    r"prostate|prostatic": r"prostat\w+|gleason",
    r"rectum|rectal": r"proctectomy|mesorect\w+",
    r"skin|cutaneous": r"dermal|dermis|epiderm(?:is|al)|breslow",
    r"spleen|splenic": r"splenectomy",
    r"stomach|gastric": r"gastrectomy|antrum|pylor(?:us|ic)",
    r"testis|testes|testic\w+": r"orchi\w+tomy|seminoma",
    r"thymus|thymic": r"thymoma|thymectomy",
    r"thyroid": r"\w*thyroidectomy",
    r"uterus|uterine|endometri(?:um|al)": r"endometri\w+|myometri\w+",
}
"""An organ's names, and the parts, operations and diseases that point to it."""
ORGANS = tuple(f"{names}|{others}" for names, others in _ORGANS.items())
NODES, MARGINS = r"nodes?|nodal|lymphnodes?|lns?", r"margins?"
_EQUALS = (
    NODES,
    r"female|woman|women|girl|lady",
    r"male|man|men|boy|gentleman",
    r"left|lt",
    r"right|rt",
    r"bilateral|bilaterally|both",
    r"mild|mildly|slight",
    r"moderate|moderately",
    r"severe|severely|marked",
)
SYNONYMS = (
    *ORGANS,
    TUMOR,
    *_EQUALS,
    r"invasion|invasive|invad\w+|\w+invasion|permeation|embol(?:i|us|ism|ization)|involvement",
    r"histolog\w+|histopatholog\w+|overall|combined",
)
"""Any of a group may stand where a question has another."""
COVERS = {
    **dict(zip(_ORGANS, ORGANS, strict=True)),
    _ANY_TUMOR: TUMOR,
    **{words: words for words in _EQUALS},
}
"""The words that a label of each name takes in. A mastectomy names the breast, but a breast
names no mastectomy."""
MODIFIERS = (
    r"mild|moderate|severe|trace|trivial|minimal|small|large|low|high|normal|abnormal|reduced"
    r"|increased|left|right|bilateral|upper|lower|acute|chronic|partial|complete|stable"
)
"""Words that may describe anything, and so name a label only beside its subject."""
ABBREVIATIONS = {
    "vascular": r"lvs?i|angioinva\w+|h?emangioinva\w+|vessels?",
    "lymphatic": r"lvs?i|lymphangi(?:osis|tic|oinva\w+)",
    "perineural": r"pni",
}
"""Words that hold a term without spelling it."""
DESCRIPTORS = {NODES: "n", MARGINS: "r", r"\w*vascular|venous": "v", r"\w*lymphatic": "l"}
"""TNM's letter for each. With 0 it denies the finding, and with a higher number it states it."""
GRADES = {
    1: ("well differentiated|diff", "highly differentiated", "low grade", "grade : low|well"),
    2: (
        "moderately|moderate|mod differentiated|diff|differentiation",
        "moderately well differentiated",
        "intermediate|moderate grade",
        "grade|differentiation : intermediate|moderate|moderately",
    ),
    3: (
        "poorly|poor|badly differentiated|diff|differentiation",
        "high grade",
        "grade|differentiation : high|poor|poorly",
    ),
    4: ("undifferentiated|anaplastic",),
}
NUMERALS = (
    "0|zero",
    "1|i|one",
    "2|ii|two|il|ll",
    "3|iii|three|ill|lll|iil",
    "4|iv|four",
    "5|v|five",
    "6|vi|six",
    "7|vii|seven",
    "8|viii|eight",
    "9|ix|nine",
    "10|ten",
)
"""With what OCR makes of them."""

INVOLVED = (
    r"positive|involved|involv(?:es|ing)|involvement|compromised|infiltrated|affected"
    r"|(?:micro|macro)?metasta\w+|\+"
)
REACHES = r"exten(?:d\w*|sion)|present|reach\w+|invad\w+|infiltrat\w+|identified|seen|focally"
SPARED = r"negative|neg|free|clear|clean|uninvolved|benign|reactive|unremarkable|tumorfree"
RESULTS = r"positive|pos|\+|detected|amplified|grew|negative|neg"
AT_A_DISTANCE = r"from|away|distance|clearance|within|closest|nearest"

PASSING = (
    r"fever|febrile|pyrexi\w*|pain|\w+ache|cough\w*|dyspnea|breath\w*|nausea|vomit\w*|diarrhea|rash"
    r"|fall\w*|fell|dizz\w+|syncope|bleed\w*|swelling|confus\w+|weakness|fatigue|chills|wheez\w*"
)
"""Symptoms. One that is the reason for a test is there, and one in the history may have passed."""
ACUTE = PASSING + r"|pneumonia|infect\w+|sepsis|embol\w*|thromb\w+|fractur\w*|deliri\w+|effusion"

FALSE_FRIENDS = {
    "fever": ("hay|yellow|scarlet|rheumatic|glandular|mediterranean", "blister|blisters"),
    "fall": ("last|next|this", "asleep|ill|pregnant|within|short|under|apart"),
    "fell": (
        "hemoglobin|hb|pressure|bp|count|level|levels|sodium|sats|saturation|weight",
        "asleep|ill|pregnant|within|short|under|apart",
    ),
    "stroke": ("heat|sun", "volume"),
    "depress": ("st|segment|respiratory|marrow", "fracture"),
    "hypertens": ("pulmonary|portal|ocular|intracranial", ""),
    "diabet": ("pre", "insipidus"),
    "smok": ("passive|secondhand|hand", "detector|detectors|alarm|inhalation"),
    "death": ("cell|brain", ""),
    "expire": ("vaccine|lot|licence|license|prescription", "air|vaccine|medication|dose|tidal"),
    "arrest": ("growth|labor", ""),
    "shock": ("electric", "wave"),
    "alcohol": ("", "swab|wipe|gel"),
    "attack": ("panic", ""),
}
"""For words that start so: those before, and those after, with which they mean something else."""
EVERYDAY = (
    "ms|mr|as|all|or|us|it|in|is|on|no|at|an|be|he|me|so|to|am|if|do|aids|cap|pet|men|ten|sad|lad|"
    "cat|ice|arm|art|tip|tips|pad|map|add|mat|gas|fast|hit|rest|cold|tab|top|mm|ml|cc|cm|mg|dr"
)
"""Acronyms that in other letters are another word."""
