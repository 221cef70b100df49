"""Clinical words that stand for one another, and those that only look alike.

Each is a regular expression for a whole word, in the spelling of `tokens.folded`.
"""

TUMOR = (
    r"tumors?|\w*carcinoma\w*|cancer\w*|malignan\w+|neoplas\w+|\w*sarcomas?|melanomas?|lymphomas?"
    r"|mesotheliomas?|seminomas?|\w*blastomas?|gliomas?|dcis"
)
ORGANS = (
    r"adrenals?|adrenalectomy|adrenocortical|suprarenal|pheochromocytoma",
    r"anus|anal|perianal",
    r"appendix|appendiceal|append(?:ic)?ectomy",
    r"bladder|vesical|urothelial|cystectomy|cystoprostatectomy|turbt",
    r"bile|biliary|cholangio\w+|choledoch\w+",
    r"bones?|osseous|osteo\w+|skeletal",
    r"brain|cerebr\w+|cerebell\w+|intracranial|glio\w+|astrocytoma|craniotomy|cns",
    r"breasts?|mammary|mastectomy|lumpectomy|nipple",
    r"cervix|(?:endo|ecto|exo)cervi\w+|trachelectomy|parametri\w+",
    r"colon|colonic|colorectal|\w*colectomy|sigmoid\w*|ca?ecum|ca?ecal|rectosigmoid",
    r"esophagus|esophag\w+|barretts?",
    r"eyes?|ocular|intraocular|uvea\w*|choroid\w*|retina\w*|enucleation|ciliary|sclera\w?",
    r"gallbladder|cholecyst\w+",
    r"head and neck|laryn\w+|\w*pharyn\w+|tongue|\w*glossectomy|tonsil\w*|mouth|\w*glotti[cs]"
    r"|mandib\w+|maxill\w+|buccal|palate|parotid\w*",
    r"heart|cardiac|myocardi\w+|coronary|cardiovascular",
    r"kidneys?|renal|nephr\w+",
    r"liver|hepatic|hepat\w+|intrahepatic",
    r"lungs?|pulmonary|bronch\w+|pneumonectomy|respiratory",
    r"ovary|ovaries|ovarian|oophorectomy",
    r"pancreas|pancrea\w+|whipple",
    r"pleura|pleural|pleurectomy|mesothelioma",
    r"prostate|prostat\w+|gleason",
    r"rectum|rectal|proctectomy|mesorect\w+",
    r"skin|cutaneous|dermal|dermis|epiderm(?:is|al)|breslow",
    r"spleen|splenic|splenectomy",
    r"stomach|gastric|gastrectomy|antrum|pylor(?:us|ic)",
    r"testis|testes|testic\w+|orchi\w+tomy|seminoma",
    r"thymus|thymic|thymoma|thymectomy",
    r"thyroid|\w*thyroidectomy",
    r"uterus|uterine|endometri\w+|myometri\w+",
)
NODES, MARGINS = r"nodes?|nodal|lymphnodes?|lns?", r"margins?"
SYNONYMS = (
    *ORGANS,
    TUMOR,
    NODES,
    r"invasion|invasive|invad\w+|\w+invasion|permeation|embol(?:i|us|ism|ization)|involvement",
    r"histolog\w+|histopatholog\w+|overall|combined",
    r"female|woman|women|girl|lady",
    r"male|man|men|boy|gentleman",
    r"left|lt",
    r"right|rt",
    r"bilateral|bilaterally|both",
    r"mild|mildly|slight",
    r"moderate|moderately",
    r"severe|severely|marked",
)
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
