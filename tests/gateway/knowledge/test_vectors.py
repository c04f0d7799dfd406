import numpy as np

from gateway.knowledge.vectors import SHORTLIST, VectorTable


def test_a_large_table_finds_the_nearest_among_vectors_that_all_lean_one_way():
    chance = np.random.default_rng(1)
    vectors = chance.integers(20, 100, (SHORTLIST * 5, 100), dtype=np.int8)
    table = VectorTable({number + 1: vectors[number * 10 : number * 10 + 10] for number in range(SHORTLIST // 2)})
    for row in chance.integers(0, len(vectors), 20).tolist():
        query = vectors[row] + chance.integers(-20, 20, 100, dtype=np.int8)
        assert table.nearest(query, 3)[0] == (row // 10 + 1, row % 10)


def test_documents_without_passages_are_passed_over():
    none = np.zeros((0, 2), np.int8)
    query = np.array([1, 0], np.int8)
    assert VectorTable({1: none}).nearest(query, 5) == []
    assert VectorTable({1: none, 2: np.array([[0, 1], [1, 0]], np.int8)}).nearest(query, 5) == [(2, 1), (2, 0)]
