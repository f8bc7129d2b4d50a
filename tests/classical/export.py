"""Trains and exports scikit-learn's models, and runs them on ONNX Runtime: export.py FOLDER.

FOLDER gets a file for each model, and cases.json with their inputs and outputs.
"""

import json
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from skl2onnx import to_onnx
from skl2onnx.common import data_types
from sklearn import (
    calibration,
    cluster,
    compose,
    datasets,
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_extraction,
    feature_selection,
    gaussian_process,
    impute,
    linear_model,
    mixture,
    multiclass,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.pipeline import make_pipeline

# A name, a trained model, its input, and the arguments for the exporter.
Case = tuple[str, Any, Any, dict[str, Any]]

FEATURES, CLASSES = datasets.make_classification(
    150, 6, n_informative=4, n_redundant=0, n_classes=3, random_state=0
)
TRAIN, TEST = np.split(FEATURES.astype(np.float32), [120])
KINDS = CLASSES[:120]
TARGET = np.sin(TRAIN[:, 0]) + TRAIN[:, 1]
NAMES = np.array(["finch", "siskin", "twite"])
SENTENCES = np.array(
    [
        "The siskin eats alder seeds.",
        "A twite, a finch & a SISKIN",
        "",
        "Seeds; más seeds, the end",
    ]
)


def named(*models: Any) -> Iterator[tuple[str, Any]]:
    for model in models:
        yield " ".join(repr(model).split()), model


def classifiers() -> Iterator[Case]:
    for classes, labels in {"2 numbers": KINDS % 2, "3 names": NAMES[KINDS]}.items():
        for name, model in named(
            linear_model.LogisticRegression(),
            linear_model.RidgeClassifier(),
            linear_model.SGDClassifier(loss="log_loss"),
            discriminant_analysis.LinearDiscriminantAnalysis(),
            svm.LinearSVC(),
            svm.SVC(),
            svm.SVC(kernel="poly", probability=True),
            svm.NuSVC(kernel="sigmoid"),
            tree.DecisionTreeClassifier(),
            ensemble.RandomForestClassifier(9),
            ensemble.GradientBoostingClassifier(n_estimators=9),
            ensemble.AdaBoostClassifier(n_estimators=5),
            ensemble.BaggingClassifier(n_estimators=3),
            naive_bayes.GaussianNB(),
            naive_bayes.BernoulliNB(),
            neighbors.KNeighborsClassifier(1),
            neural_network.MLPClassifier(8),
            multiclass.OneVsRestClassifier(linear_model.LogisticRegression()),
            calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2),
        ):
            yield f"{name} of {classes}", model.fit(TRAIN, labels), TEST, {}


def regressors() -> Iterator[Case]:
    for name, model in named(
        linear_model.LinearRegression(),
        linear_model.PoissonRegressor(),
        svm.SVR(),
        ensemble.ExtraTreesRegressor(9),
        ensemble.GradientBoostingRegressor(n_estimators=9),
        neighbors.KNeighborsRegressor(weights="distance"),
    ):
        yield name, model.fit(TRAIN, np.abs(TARGET)), TEST, {}
    for name, model in named(
        linear_model.Ridge(), gaussian_process.GaussianProcessRegressor(alpha=0.1)
    ):
        yield (
            f"{name} in float64",
            model.fit(FEATURES, CLASSES),
            TEST.astype(np.float64),
            {},
        )
    forest = ensemble.RandomForestRegressor(5).fit(TRAIN, TRAIN[:, :2])
    yield "a forest of two targets", forest, TEST, {}


def unsupervised() -> Iterator[Case]:
    for name, model in named(
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.Normalizer("l1"),
        preprocessing.Normalizer("max"),
        preprocessing.Binarizer(),
        preprocessing.KBinsDiscretizer(3, encode="onehot-dense"),
        preprocessing.PolynomialFeatures(),
        preprocessing.PowerTransformer(),
        feature_selection.SelectKBest(k=3),
        decomposition.PCA(3),
        cluster.KMeans(3),
        mixture.GaussianMixture(2),
        svm.OneClassSVM(),
        ensemble.IsolationForest(n_estimators=3),
    ):
        yield name, model.fit(TRAIN, KINDS), TEST, {}


def missing_values() -> Iterator[Case]:
    train, test = (np.where(np.abs(x) < 0.3, np.nan, x) for x in (TRAIN, TEST))
    for name, model in named(impute.SimpleImputer(), tree.DecisionTreeRegressor()):
        yield f"{name} with NaN", model.fit(train, TARGET), test, {}


def strings() -> Iterator[Case]:
    table = np.stack([NAMES[KINDS], NAMES[(TARGET > 0).astype(int)]], axis=1)
    unseen = np.array([["twite", "finch"], ["owl", "siskin"]])
    columns = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), [0]),
        (preprocessing.OrdinalEncoder(), [1]),
    )
    pipeline = make_pipeline(columns, linear_model.LogisticRegression()).fit(table, KINDS)
    yield "encoded columns", pipeline, unseen, {}
    yield "LabelEncoder", preprocessing.LabelEncoder().fit(NAMES), NAMES[::-1], {}

    text = feature_extraction.text
    for name, model, own in [
        ("words", text.CountVectorizer(stop_words=["the"]), {}),
        ("pairs of words", text.TfidfVectorizer(ngram_range=(1, 2)), {}),
        ("separated words", text.CountVectorizer(), {"separators": [" ", "[,;.]"]}),
        ("letters", text.CountVectorizer(analyzer="char"), {}),
    ]:
        pipeline = make_pipeline(model, naive_bayes.MultinomialNB()).fit(SENTENCES, [0, 1, 2, 0])
        options = {type(model): {"locale": "C.UTF-8", **own}}
        yield f"text as {name}", pipeline, SENTENCES, {"options": options}

    rows = [{"wing": 7.0, "bill": 1.0}, {"tail": 4.5, "wing": 6.5}]
    kind = data_types.DictionaryType(
        data_types.StringTensorType([1]), data_types.FloatTensorType([1])
    )
    vectorizer = feature_extraction.DictVectorizer().fit(rows)
    yield "DictVectorizer", vectorizer, rows[1], {"initial_types": [("X", kind)]}


def encode(value: Any) -> Any:
    if isinstance(value, dict):
        return {"entries": list(value.items())}
    if isinstance(value, list):
        return [encode(item) for item in value]
    if value.dtype.kind in "OU":
        return {"dtype": "string", "shape": value.shape, "data": value.ravel().tolist()}
    # As text, because JSON has no NaN.
    data = [json.dumps(element) for element in value.ravel().tolist()]
    return {"dtype": value.dtype.name, "shape": value.shape, "data": data}


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    np.random.seed(0)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    cases = []
    for family in (classifiers, regressors, unsupervised, missing_values, strings):
        for name, model, given, arguments in family():
            sample = None if isinstance(given, dict) else given
            opsets = {"": 21, "ai.onnx.ml": 3}
            file = folder / f"{len(cases)}.onnx"
            exported = to_onnx(model, sample, target_opset=opsets, **arguments)
            file.write_bytes(exported.SerializeToString())
            session = onnxruntime.InferenceSession(file, options)
            names = [output.name for output in session.get_outputs()]
            results = map(encode, session.run(names, {"X": given}))
            outputs = dict(zip(names, results, strict=True))
            cases.append(
                {
                    "name": name,
                    "file": file.name,
                    "X": encode(given),
                    "outputs": outputs,
                }
            )
    (folder / "cases.json").write_text(json.dumps(cases))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    main(Path(sys.argv[1]))
