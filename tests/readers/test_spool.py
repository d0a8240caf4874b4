from judge.readers.spool import Spool


def test_values_come_back_in_order_from_a_file_and_as_often_as_asked():
    values = [(number, f"{number:0900}") for number in range(2_500)]
    spool = Spool(iter(values))
    assert list(zip(spool, spool, strict=True)) == list(zip(values, values, strict=True))


def test_no_values():
    assert list(Spool([])) == []
