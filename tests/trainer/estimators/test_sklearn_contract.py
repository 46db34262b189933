import pytest
from sklearn.utils.estimator_checks import check_estimator

from hissgear_trainer.som import SelfOrganizingMap
from hissgear_trainer.svm import SmoSVC


@pytest.mark.parametrize(
    "estimator",
    [
        SmoSVC(),
        SmoSVC(kernel="linear"),
        SmoSVC(max_support_vectors=15),
        SelfOrganizingMap(),
        SelfOrganizingMap(4, 5, rule="online", epochs=3, labelling="nearest", lvq_epochs=1),
    ],
    ids=repr,
)
def test_passes_scikit_learns_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert sum(result["status"] == "passed" for result in results) > 45
