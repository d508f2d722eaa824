"""Clocks, text, settings, legends and codes, around numbers that are known."""

import datetime
import io

import numpy as np
import pandas as pd
import pytest

import esnlib as esn
from esnlib.cli import main

VALUES = (20 + 3 * np.random.default_rng(0).normal(size=(40, 2))).round(2)
START = datetime.datetime(2023, 12, 31, 21)


def lines(form, hours=0.25):
    return [
        form.format(
            a=a,
            b=b,
            i=i,
            t=i / 8,
            uneven=5000 + 100 * i + i * i % 5,
            when=START + datetime.timedelta(hours=hours * i),
        )
        for i, (a, b) in enumerate(VALUES)
    ]


def text(*rows):
    return "\n".join(rows) + "\n"


def noted(table, words):
    return any(words in note for note in table.notes)


@pytest.mark.parametrize("header", ["time,volts", "# time,volts", "Run 7\ntime,volts"])
def test_a_first_row_of_0_and_1_is_data(read, header):
    table = read(text(header, "0,1", "0.5,0.8", "1.0,-0.2", "1.5,0.4"))
    assert table.names == ["volts"]
    assert table.values[:, 0].tolist() == [1, 0.8, -0.2, 0.4]


SPELLINGS = [
    "{when:%Y%m%d:%H%M}",
    "{when:%Y年%m月%d日 %H時%M分}",
    "{when:%d.%m.%Y %H.%M}",
    "{when:%m/%d/%y %I:%M %p}",
    "{when:%Y-%m-%dT%H:%M}/PT15M",
    "{when:%a %d %b %Y %Hh%M}",
]


@pytest.mark.parametrize("clock", [*SPELLINGS, "{t}", "7{i:03}", "{uneven}"])
@pytest.mark.parametrize("order", ["{},{{a}},{{b}}", "{{a}},{{b}},{}"])
def test_a_clock_is_known_under_any_name(read, clock, order):
    form = order.format(clock)
    table = read(text(order.format("aika").format(a="a", b="b"), *lines(form)))
    np.testing.assert_array_equal(table.values, VALUES)
    assert len(table.notes) == 1 and not noted(table, "newest first")


@pytest.mark.parametrize("clock", SPELLINGS)
@pytest.mark.parametrize("columns", [None, "a"])
@pytest.mark.parametrize("hours", [-0.25, -24, -24 * 7, 24, 24 * 7])
def test_dates_that_fall_are_noted(read, clock, columns, hours):
    table = read(text("when,a", *lines(clock + ",{a}", hours)), columns=columns)
    assert noted(table, "newest first") == (hours < 0)
    np.testing.assert_array_equal(table.values, VALUES[:, :1])


@pytest.mark.parametrize(
    ("clock", "hours"),
    [
        ("%Y,%m,%d", 24),
        ("%Y,%m,%d", 24 * 7),
        ("%d,%m,%Y", 24),
        ("%Y,%j,%H%M", 0.5),
        ("%Y,%m,%d,%H", 1),
        ("4711,%Y,%m,%d,%H,%M", 0.25),
    ],
)
@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    "first", ["{a}", "{a:.0f}", "{step}", "{spike}"], ids=lambda name: name[1:-1]
)
def test_a_date_spread_over_columns_is_a_clock(read, clock, hours, way, first):
    rows = [
        (first + ",{b}").format(a=a, b=b, step=int(i > 17), spike=int(i == 9))
        for i, (a, b) in enumerate(VALUES)
    ]
    dates = lines("{when:" + clock + "}", hours * way)
    table = read(text(*map(",".join, zip(dates, rows, strict=True))))
    np.testing.assert_array_equal(table.values, np.loadtxt(rows, delimiter=","))
    assert noted(table, "dates or times") and noted(table, "newest") == (way < 0)


def test_a_date_within_one_month_is_known_by_its_year(read):
    rows = [f"2024,1,{day},{a}" for day, a in enumerate(VALUES[:20, 0], 3)]
    np.testing.assert_array_equal(read(text(*rows)).values, VALUES[:20, :1])
    np.save(saved := io.BytesIO(), np.loadtxt(rows, delimiter=","))
    assert noted(read(saved.getvalue()), "Kept 'column 1'; if it is a clock")


@pytest.mark.parametrize("signal", [[0] * 40, [0] * 20 + [1] * 20, [0, 2, 1, 3] * 10])
def test_whole_numbers_beside_a_counter_are_no_date(read, signal):
    table = read(text(*(f"{i},{x},{VALUES[i, 0]}" for i, x in enumerate(signal))))
    np.testing.assert_array_equal(table.values, np.c_[signal, VALUES[:, 0]])


K = np.arange(400)
DAYS = pd.date_range("2023-06-01", periods=400)
DATE = {"year": DAYS.year, "month": DAYS.month, "day": DAYS.day}


@pytest.mark.parametrize(
    "columns",
    [
        {"trial": K // 50, "x": (K % 50 >= 20) * 100, "sample": K % 50},
        {"time": K // 10, "x": K % 10 * 25},
        {"x": 2048 + 0 * K, "index": K},
        DATE | {"x": 0 * K},
        DATE | {"x": 410 + K / 100},
        DATE | {"x": DAYS.month * 7 % 5},
    ],
)
def test_a_signal_beside_a_date_or_an_index_is_kept(columns):
    table = esn.read_signal(pd.DataFrame(columns | {"y": np.sin(K)}))
    assert table.names[-2:] == ["x", "y"]


def test_a_gap_in_a_date_costs_nothing(read):
    rows = lines("{when:%Y,%m,%d},{a},{b}", 24)
    rows[7] = rows[7].replace(",07,", ",,")
    np.testing.assert_array_equal(read(text(*rows)).values, VALUES)


@pytest.mark.parametrize(("clock", "hours"), [("%H,%M", 0.05), ("%m,%d,%y", 24)])
def test_a_date_without_a_full_year_is_not_signal_in_silence(read, clock, hours):
    table = read(text(*lines("{when:" + clock + "},{a},{b}", hours)[2:]))
    assert noted(table, "The first 2 columns of numbers may be a date")
    np.testing.assert_array_equal(table.values[:, -2:], VALUES[2:])


def test_a_header_of_numbers_is_not_data_in_silence(read):
    assert noted(read(text("400,410", *lines("{a},{b}"))), "Kept line 1; if it is")
    assert read(text(*lines("{a},{b}"))).notes == []
    table = read(text("400,410", *lines("{a},{b}")), header=True)
    assert table.names == ["400", "410"] and not noted(table, "Kept")


def test_other_clocks_that_fall_are_noted(read):
    assert noted(read(text("t,a", *lines("{t},{a}")[::-1])), "newest first")
    days = pd.date_range("2024-01-01", periods=40)[::-1]
    table = esn.read_signal(pd.DataFrame({"day": days, "a": VALUES[:, 0]}))
    assert noted(table, "newest first")


def test_a_new_year_is_no_fall(read):
    form = "{when:%d.%m.%Y},{when:%m},{when:%H:%M},{a}"
    table = read(text("date,month,time,a", *lines(form)))
    assert table.names == ["a"] and not noted(table, "newest first")


def test_a_ramp_beside_a_clock_is_kept_with_a_note(read):
    table = read(text("t,setpoint,a", *lines("{t},{uneven},{a}")))
    assert table.names == ["setpoint", "a"] and noted(table, "Kept 'setpoint'")


def test_a_lone_clock_is_never_the_signal_in_silence(read):
    with pytest.raises(ValueError, match="no numbers but clocks.*--columns"):
        read(text("time", *lines("{t}")))
    assert len(read(text("time", *lines("{t}")), columns="time").values) == 40
    np.save(saved := io.BytesIO(), np.arange(40) / 8)
    for content in (text("x", *lines("{t}")), text(*lines("{i}")), saved.getvalue()):
        assert noted(read(content), "if it is a clock")


@pytest.mark.parametrize(
    "header",
    [
        ["v2,Hut,X9,7,fw,p,3", "STAMP,REC,Wind,Air", "TS,RN,m/s,C", ",,Max,Avg"],
        ["Channel,,Wind,Air", "Range,,10,50", "Time,No.,m/s,C"],
        ["#STAMP,REC,Wind,Air", "#TS,RN,m/s,C"],
    ],
)
def test_no_row_of_a_header_is_lost(read, header):
    content = text(*header, *lines("{when},3{i:02},{a},{b}"))
    table = read(content)
    np.testing.assert_array_equal(table.values, VALUES)
    assert [name.split()[0] for name in table.names] == ["Wind", "Air"]
    assert "m/s" in table.names[0]
    np.testing.assert_array_equal(
        read(content, columns="Air,Wind").values, VALUES[:, ::-1]
    )


def test_a_whole_name_beats_one_row_of_another(read):
    content = text("t,Air,Air", "s,,Max", *lines("{t},{a},{b}"))
    assert read(content, columns="Air").names == ["Air"]


def test_text_is_set_aside(read):
    table = read(text("a,unit,b,state", *lines("{a},V DC,{b},ok")))
    np.testing.assert_array_equal(table.values, VALUES)
    assert noted(table, "Set aside column 2 ('unit'): text such as 'V DC'.")


@pytest.mark.parametrize("count", [3, 32])
@pytest.mark.parametrize("side", ["left", "right", "right, not padded"])
def test_settings_beside_the_table_cost_no_samples(read, side, count):
    settings = ["Source,CH1", "Rate,250", "Gain,0.5", "Offset,2"] * 8
    settings = settings[:count] + [","] * (40 - count)
    pairs = zip(settings, lines("{t},{a},{b}"), strict=True)
    rows = [f"{s},,{row}" if side == "left" else f"{row},,{s}" for s, row in pairs]
    table = read(text(*(row.rstrip(",") if "not" in side else row for row in rows)))
    np.testing.assert_array_equal(table.values, VALUES)


@pytest.mark.parametrize(
    "legend",
    [
        ["", "a: level (m)", "b: flow, in litres, at 2 m"],
        ["Mean,20.1,19.9", "Std,3.1,2.9"],
        ["Flags", "1,estimated", "-9,missing"],
    ],
)
@pytest.mark.parametrize("clock", ["{t}", "{when}"])
def test_a_legend_costs_no_samples(read, clock, legend):
    table = read(text("time,a,b", *lines(clock + ",{a},{b}"), *legend))
    np.testing.assert_array_equal(table.values, VALUES)
    assert noted(table, "Skipped the text from line 4")


def test_a_legend_under_one_column(read):
    table = read(text("a", *lines("{a}"), "Measured at 2 m"))
    np.testing.assert_array_equal(table.values, VALUES[:, :1])


def test_a_row_without_its_time_is_noted(read):
    assert noted(read(text("t,a", ",40", *lines("{t},{a}"))), "Kept line 2")


@pytest.mark.parametrize(
    ("code", "rows"), [(-99.99, [7]), (9999, [7]), (9.9e37, [7]), (-200, [7, 30])]
)
@pytest.mark.parametrize("suffix", ["csv", "npy"])
def test_a_code_for_a_missing_value(tmp_path, code, rows, suffix):
    values, path = VALUES.copy(), tmp_path / f"x.{suffix}"
    values[rows, 1] = code
    np.savetxt(tmp_path / "x.csv", values, "%.7g", ",")
    np.save(tmp_path / "x.npy", values.astype(np.float32))
    assert noted(esn.read_signal(path), "'column 2', far from the rest")
    table = esn.read_signal(path, missing=[-1, code], keep_gaps=True)
    assert np.argwhere(np.isnan(table.values)).tolist() == [[row, 1] for row in rows]
    assert not noted(table, "far from the rest")
    with pytest.raises(ValueError, match="(line|row) 8"):
        esn.read_signal(path, missing=code)


@pytest.mark.parametrize(
    "signal",
    [
        [3, 99, 40, 71, 0, 88],
        [0, 0, 5, 0, 5, 0],
        [*VALUES[:, 0], 400],
        VALUES[:, 0] * 1e30,
    ],
)
def test_what_is_no_code(read, signal):
    assert read(text("a", *map(str, signal))).notes == []


def test_codes_must_be_numbers(read):
    with pytest.raises(ValueError, match="missing must be numbers"):
        read(text("a", *lines("{a}")), missing="none")


def test_codes_on_the_command_line(tmp_path, capsys):
    path = tmp_path / "x.csv"
    path.write_text(text("a", *lines("{a}"), "-99.9"), "utf-8")
    assert main(["recall", str(path), "--missing=-9999,-99.9"]) == 1
    assert "line 42, column 1 ('a'): '-99.9' is a missing" in capsys.readouterr().err
