"""The data sets of the open suites, in two parts.

A default may be chosen on the development sets. The confirmation sets are run afterwards.
"""

#: From a part's name to its data sets: each one's name, and its spec.
Parts = dict[str, dict[str, str]]

_SENTENCE = "sentence(revision='1110a243fdf4706b3f48f1d95db1a4f5529b4d41')"
_IMAGE = "image(revision='ed25f3a31f01632728cabb09d1542f84ab7b0056')"


def _cut(rows: int, names: str) -> dict[str, str]:
    return {name: f"subsample(distinct({name}), rows={rows})" for name in names.split()}


def _thinned(names: str) -> dict[str, str]:
    return {
        name: f"subsample(imbalanced(distinct({name}), share=0.05), rows=4000)"
        for name in names.split()
    }


def _embedded(encoder: str, rows: int, names: str) -> dict[str, str]:
    return {
        name: f'subsample(distinct({name}(embed="{encoder}")), rows={rows})'
        for name in names.split()
    }


def _reviews(names: str) -> dict[str, str]:
    return {name: f"{name}(embed=tfidf)" for name in names.split()}


# digits is a part of optdigits, and wdbc is breast_cancer, so each pair enters once.
TABLES: Parts = {
    "development": _cut(
        2000,
        """adult_test appendicitis australian banana breast_cancer breast_cancer_wisconsin
        checkerboard clean1 diabetes german haberman heart hypothyroid iris letter mammography
        parkinsons phoneme sonar spambase wine""",
    ),
    "confirmation": _cut(
        2000,
        """anneal arrhythmia authorship banknote cmc coil2000 colic column3C cylinder_bands
        dermatology ecoli eucalyptus magic mfeat_pixel movement_libras mushroom oil_spill optdigits
        page_blocks saheart satimage sleep soybean spectf texture tokyo1 vote vowel yeast""",
    ),
}

IMBALANCED: Parts = {
    "development": _thinned("adult_test banana checkerboard german phoneme spambase")
    | _cut(4000, "mammography"),
    "confirmation": _thinned("banknote magic mushroom tokyo1") | _cut(4000, "coil2000 oil_spill"),
}

EMBEDDINGS: Parts = {
    "development": _embedded(_SENTENCE, 4000, "banking77 sms_spam trec6")
    | _embedded(_IMAGE, 2000, "mnist_5k"),
    "confirmation": _embedded(_SENTENCE, 4000, "clinc150 snips sst2")
    | _embedded(_IMAGE, 2000, "fashion_mnist"),
}

WORDS: Parts = {
    "development": _embedded("tfidf", 4000, "banking77 sms_spam trec6"),
    "confirmation": _embedded("tfidf", 4000, "clinc150 snips sst2"),
}

NETWORKS: Parts = {
    "development": _embedded("pixels", 5000, "mnist_5k") | _cut(10_000, "letter"),
    "confirmation": _embedded("pixels", 5000, "fashion_mnist") | _cut(10_000, "satimage"),
}

REGRESSION: Parts = {
    "development": _cut(2000, "auto_mpg california concrete no2 pol power_plant tecator yacht"),
    "confirmation": _cut(2000, "abalone airfoil cpu_act energy wine_red"),
}

MULTILABEL: Parts = {
    "development": _cut(2000, "bibtex emotions medical yeast_tags"),
    "confirmation": _cut(2000, "cal500 flags tmc2007") | _embedded("tfidf", 2000, "goemotions"),
}

# A search has no split for a repeated row to cross, so the reviews stay whole.
SEARCH: Parts = {
    "development": _reviews(
        """Bannach_Brown_2019 cohen_ADHD cohen_BetaBlockers cohen_Estrogens cohen_Opiods
        Kitchenham_2010"""
    ),
    "confirmation": _reviews(
        """cohen_ACEInhibitors cohen_Antihistamines cohen_CalciumChannelBlockers cohen_NSAIDS
        cohen_Triptans"""
    ),
}

ANNOTATORS: Parts = {
    "development": _cut(2000, "german letter phoneme spambase"),
    "confirmation": _cut(2000, "authorship banknote eucalyptus magic satimage texture")
    | {"music": "distinct(music)"}
    | {name: f"distinct({name}(embed=tfidf))" for name in ("gwsd", "rte")},
}
