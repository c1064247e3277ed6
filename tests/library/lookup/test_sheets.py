import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from organizer import sheets
from organizer.sheets import Row, SheetError, read_sheet, write_sheet

COLUMNS = ("path", "genre")
CLEAN = 'path,genre\n"Café, Bar.mp3",Électro\nb.mp3,Rock\n'


def read(tmp_path, text, encoding="utf-8", required=COLUMNS):
    (tmp_path / "sheet.csv").write_bytes(text.encode(encoding))
    return read_sheet(tmp_path / "sheet.csv", required)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("\n", "\r\n"), "cp1252"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        ("path\tgenre\r\nCafé, Bar.mp3\tÉlectro\r\nb.mp3\tRock\r\n", "utf-16"),
        ("sep=;\npath;genre\nCafé, Bar.mp3;Électro\nb.mp3;Rock", "utf-8"),
        ('My labels, by genre\n\n PATH , Genre ,,\n,,,\n"Café, Bar.mp3" , Électro,,\n\nb.mp3,Rock\n,\n', "utf-8"),
        ('Genre,Notes,File\nÉlectro,"two\nlines","Café, Bar.mp3"\nGenre,Notes,File\nRock,,b.mp3\n', "utf-8"),
    ],
)
def test_sheets_as_people_save_them(tmp_path, text, encoding):
    rows = read(tmp_path, text, encoding).rows
    assert [(row["path"], row["genre"]) for row in rows] == [("Café, Bar.mp3", "Électro"), ("b.mp3", "Rock")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row with the columns path,genre"),
        ("a.mp3,Rock\n", "no header row with the columns path,genre"),
        ("path,genre,Genre\n", "two columns called 'genre'"),
        ("Title\n\npath,genre\na.mp3,Rock\nb.mp3,Folk, World\n", "row 5: it has more cells than the header"),
        ("PK\3\4", "workbook"),
        ("p\0a\0t\0h\0", "not text"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(SheetError, match=message):
        read(tmp_path, text)


def test_limits(tmp_path):
    with pytest.raises(SheetError, match="too large"):
        read(tmp_path, "path,genre" + "\n" * (sheets.MAX_ROWS + 1))
    with open(tmp_path / "sheet.csv", "wb") as file:
        file.truncate(sheets.MAX_BYTES + 1)
    with pytest.raises(SheetError, match="too large"):
        read_sheet(tmp_path / "sheet.csv")


def test_a_table_needs_no_known_columns(tmp_path):
    sheet = read(tmp_path, "Features, 2020\nmfcc1;mfcc2;Genre\n0,5;-1,5e-1;rock\n", required=())
    assert sheet.columns == ["mfcc1", "mfcc2", "genre"]
    assert [sheet.rows[0].number(column) for column in sheet.columns[:2]] == [0.5, -0.15]


@pytest.mark.parametrize("text", ["", "high", "nan", "inf", "1,2.3"])
def test_what_is_not_a_number(text):
    with pytest.raises(SheetError, match="valence is"):
        Row(2, {"valence": text}).number("valence")


@given(st.lists(st.text("=+-@' ,;\"\né€a1", min_size=1).map(str.strip).filter(bool), max_size=5))
def test_text_comes_back_whole_and_is_never_a_formula(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("sheet") / "out.csv"
    write_sheet(path, COLUMNS, [(text, text) for text in texts])
    assert [row["genre"] for row in read_sheet(path, COLUMNS).rows] == texts
    with open(path, encoding="utf-8-sig", newline="") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)


def test_only_a_csv_file_is_ever_replaced(tmp_path):
    (tmp_path / "song.mp3").write_bytes(b"music")
    with pytest.raises(SheetError, match="should end in .csv"):
        write_sheet(tmp_path / "song.mp3", COLUMNS, [])
    assert (tmp_path / "song.mp3").read_bytes() == b"music"


@pytest.mark.parametrize(
    "rows",
    [
        'a.mp3,Rock,"loud\nb.mp3,Jazz,\n',
        'a.mp3,Rock,"loud',
        'a.mp3,Rock,"loud\nb.mp3,Jazz,\n"c, d.mp3",Pop,\n',
        'a.mp3,Rock,"Heroes\nFolder,Jazz,a 12"\n',
        'a.mp3,Rock,"Heroes\nb.mp3,Jazz"\n',
        '"a.mp3,Rock,\n' + "b.mp3,Jazz,\n" * 20_000,
    ],
    ids=range(6),
)
def test_an_open_quote_swallows_nothing(tmp_path, rows):
    with pytest.raises(SheetError, match="row 3: a quotation mark is left open"):
        read(tmp_path, f'path,genre,notes\nfirst.mp3,Pop,a 7" single\n{rows}')


@pytest.mark.parametrize(
    ("genre", "encoding"),
    [
        ("Рок", "cp1251"),
        ("Пост-punk", "cp1251"),
        ("Λαϊκά", "cp1253"),
        ("Şarkı", "cp1254"),
        ("Česká", "cp1250"),
        ("Poezja śpiewana", "cp1250"),
        *((genre, "cp1250") for genre in ["Muzică", "Populară", "Maramureş", "Tańce", "Kolędy", "Różne", "Łemkowie"]),
        *((genre, "cp1250") for genre in ["Taneční", "Dětské", "Písně", "Různé", "Klasična", "Domaća", "Dječja"]),
        *((genre, "cp1250") for genre in ["Előadás", "Pörgős", "Esküvő", "Műdal", "MUZICĂ"]),
        *((genre, "cp1254") for genre in ["Fasıl", "Halk Müziği", "İlahi", "Çağdaş"]),
        ("演歌", "shift-jis"),
        ("民谣", "gbk"),
        ("가요", "euc-kr"),
        ("Variété", "mac-roman"),
        ("Variété", "cp850"),
        ("Variété", "utf-16-le"),
    ],
)
def test_another_encoding_is_refused_until_it_is_named(tmp_path, genre, encoding):
    with pytest.raises(SheetError, match="--encoding"):
        read(tmp_path, f"path,genre\na.mp3,{genre}\n", encoding)
    assert read_sheet(tmp_path / "sheet.csv", COLUMNS, encoding=encoding).rows[0]["genre"] == genre


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("genre", ["Électro", "Forró", "Rock’n’Roll", "Рок"])
def test_mixed_encodings_are_refused(tmp_path, start, genre):
    (tmp_path / "sheet.csv").write_bytes(start + f"path,genre\na,{genre}\n".encode() + "b,Variété\n".encode("cp1252"))
    with pytest.raises(SheetError, match="--encoding"):
        read_sheet(tmp_path / "sheet.csv", COLUMNS)


@pytest.mark.parametrize(("genre", "encoding"), [("Рок", "cp1251"), ("Variété", "latin-1"), ("民谣", "gbk")])
def test_utf8_is_not_read_in_an_encoding_that_was_named_wrongly(tmp_path, genre, encoding):
    read(tmp_path, f"path,genre\na,{genre}\n")
    with pytest.raises(SheetError, match="looks like UTF-8.*leave out --encoding"):
        read_sheet(tmp_path / "sheet.csv", COLUMNS, encoding=encoding)
    assert read_sheet(tmp_path / "sheet.csv", COLUMNS, encoding="UTF8").rows[0]["genre"] == genre


def test_nor_are_its_rows_in_a_sheet_that_was_joined_from_two(tmp_path):
    (tmp_path / "sheet.csv").write_bytes("path,genre\na,Джаз\n".encode("cp1251") + "b,Рок\n".encode())
    with pytest.raises(SheetError, match="1 bad row.*\n  row 3: .*another encoding"):
        read_sheet(tmp_path / "sheet.csv", COLUMNS, encoding="cp1251")


def test_western_genres_in_windows_1252(tmp_path):
    genres = ["Yé-yé", "Canção", "Música Française", "ÉTÉ", "Þjóðlög", "Iskelmä", "Größen"]
    genres += ["Rock’n’Roll", "Chanson à texte", "“Año” – 80’s", "Fête champêtre", "Poème", "Bèlè", "Flûte", "Chœur"]
    genres += ["Música Cristã", "Alemã", "Canções", "Fado Português", "Iê-iê-iê", "Cancã", "Baião", "Nº 1", "Jùjú"]
    genres += ["Norteño", "Muiñeira", "Ñu", "¿Qué?", "Cançó", "Escènica", "Così", "Hörspiel", "Süß", "Europæisk"]
    genres += ["Færøsk", "Visesång", "Dægurlög", "Lõõtspill", "Ópera", "Ère", "Pièces", "Norvège", "Goût"]
    genres += ["Þungarokk", "Nýbylgja", "Hefðbundin", "CANÇÃO", "CHŒUR"]
    sheet = read(tmp_path, "path,genre\n" + "".join(f"a,{genre}\n" for genre in genres), "cp1252")
    assert [row["genre"] for row in sheet.rows] == genres


@pytest.mark.parametrize("encoding", ["klingon", "hex", 1251])
def test_an_unknown_encoding_is_named(tmp_path, encoding):
    read(tmp_path, CLEAN)
    with pytest.raises(SheetError, match="no encoding"):
        read_sheet(tmp_path / "sheet.csv", COLUMNS, encoding=encoding)
