"""Names, addresses, birth dates and ids under the default settings. All people and values are invented."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.gates.redaction.marked import check, default_detector, lines

ADDRESSES = """
    Ship it to «742 Evergreen Terrace, Apt 4B», Springfield, IL 62704
    Ship it to:⏎«12 Mill Road⏎Apt 4B»⏎Leeds
    > «Lindenweg 3,⏎> 2. Stock»⏎> 10115 Berlin
    «12 Mill Road»⏎# 3 Next steps
    «12 Mill Road»⏎⏎Room 4 is free
    we moved to «12 oak lane» last week
    «Flat 2, 14 St. John's Road», Leeds LS6 1AB
    The office is at «1600 Pennsylvania Avenue NW», Washington
    «350 5th Ave. Suite 300»
    «4400 N.E. 45th St», Seattle
    Lieferung an «Unter den Eichen 77»
    meet at «55 Cedar Court #12» tomorrow
    The address is «18 Kingsway», London
    I live on «Baker Street» now
    «PO Box 4410», Denver
    «2100 El Camino Real», Palo Alto
    «Hauptstraße 5a», 10115 Berlin
    bitte an die «Berliner Str. 12, 3. OG links» liefern
    «Karl-Marx-Allee 90»
    «Am Hang 7», 79100 Freiburg
    wir sind jetzt im «Lindenweg 3» in Bonn
    «Straße des 17. Juni 135»
    «12 rue de la Paix», 75002 Paris
    Vivo en «Calle de Alcalá, 42, 3º B», Madrid
    «Via Roma 12», Milano
    台北市大安區«忠孝東路四段123巷5號7樓»
    请寄到北京市朝阳区«建国路88号3号楼2单元501室»，谢谢
    我住在«阳光小区3栋502室»
    東京都港区«芝公園4丁目2-8»です
    大阪市北区«梅田3-1-3»
"""
BIRTH_DATES = """
    DOB: «03/04/1985», joined 2020-01-05
    she was born on «3 March 1985» and starts on 4 May 2027
    born in Bonn on «March 3rd, 1985»
    my birthday is «July 14»
    Geburtsdatum «14.07.1990», geb. am «1. Mai 1962»
    ich bin am «14.07.1990» in Köln geboren
    fecha de nacimiento: «5 de mayo de 1980»
    née le «1er août 1975»
    出生日期：«1990年3月5日»
    他是«民國79年3月5日»出生的
    生年月日 «昭和55年4月1日»
    User(birth_date=date(«1975, 3, 2»))
    {"dateOfBirth": "«1985-03-04»", "createdAt": "2024-03-04"}
"""
IDS = [
    ("PASSPORT", "my passport number is «X1234567», valid until 2031"),
    ("PASSPORT", "her passport number's «PA0940443»"),
    ("NATIONAL_ID", "BSN «111222333», PESEL «44051401359»"),
    ("TAX_ID", "CPF «529.982.247-25»"),
    ("BANK_ACCOUNT", "户名同上 账号：«6217001234567890123»"),
    ("PASSPORT", "Reisepass-Nr. «C01X00T47»"),
    ("PASSPORT", "护照号码是«E12345678»"),
    ("PASSPORT", '{"passportNumber": "«533380006»"}'),
    ("DRIVER_LICENSE", "driver's license: «D123-4567-8901»"),
    ("TAX_ID", "Steuernummer «21/815/08150»"),
    ("TAX_ID", "use «86 095 742 719» for that"),
    ("NATIONAL_ID", "it is «12345678Z» or «AB 12 34 56 C»"),
    ("NATIONAL_ID", "«1 84 12 76 451 089 46»"),
    ("NATIONAL_ID", "«65 170839 J 003»"),
    ("NATIONAL_ID", "マイナンバーは«1234 5678 9018»です"),
    ("CN_NATIONAL_ID", "请查«11010519491231002X»的记录"),
    ("BANK_ACCOUNT", "sort code «20-00-00», account «55779911»"),
    ("BANK_ACCOUNT", "routing number «021000021» and account number «000123456789»"),
    ("BANK_ACCOUNT", "Kontonummer «532013000», BLZ «370 400 44»"),
    ("BANK_ACCOUNT", "匯款帳號：«012-3456789012»"),
]
NAMES = """
    Customer «Anna Schmidt» cannot log in
    hi, my name is «priya raman» and I need help
    Please ask Mr. «Jenkins» or Dr «Ngozi Okafor-Bell».
    Sehr geehrte Frau Dr. «Müller», Herr «von Bülow» kommt
    me llamo «Lucía García», je m'appelle «Noé Dubois»
    the patient «Zdenek Vrba» is waiting
    a customer called «Rob Ellis» wants a refund
    Signed, «Victor Hugo Lima»
    der Kunde ist «Anna Schmidt», le client est «Jean Dupont»
    customer «esther okafor» cannot log in
    Kind regards,⏎«Tobiah Winterbourne»
    收件人：«王小明»，请«李»先生签收
    客户«张伟»反映无法登录
    我叫«歐陽娜娜»
    «田中»様からお電話です
"""
RECORDS = """
    «Amy Lee» <«amy@example.com»> wrote this
    call «Zdenek Vrba» on «+1 415 555 0121» about the Quarterly Report
    «Anna Schmidt», «12 Mill Road», San Jose, CA
    "«Vrba, Zdenek»" <«zv@example.com»>
    «Anna Schmidt», «3 Elm Grove», Bristol, «+44 117 496 0123»
    Surname: «QUILL» Given names: «ZORBA»  Order number: 5512
    Name: «Zorba Quill»  Order number: 5512
    Mitarbeiter;Geburtsdatum⏎«Brandt, Ole»;«17.09.88»
    I tried «kx@example.com» but «Rautio» never answers
    Has «Whitlow» confirmed «+1 202 555 0173»?
    «kx@example.com» («Tuulikki»)
    Thanks,⏎«Kinoshita»⏎«+1 202 555 0173»
    Unfortunately the Kyocera printer in Tampere mails «kx@example.com» about Falcon 9
    We use Intercom for chat, and «kx@example.com» for mail before Christmas
    Bitte Lieferschein und Gutschrift an «kx@example.com»
    Id,Date of birth of employee,Address of the tenant,Start⏎7,«1985-03-04»,«Rosenhag 4»,2020-01-05
    Nr;Geburtsdatum TT.MM.JJJJ;Anschrift des Kunden⏎7;«04.03.1985»;«Rosenhag 4»
    «陈大文» «0912-345-678»
    «张三»，«13812345678»，深圳市南山区«深南大道9988号»
    name,city,dob,passport⏎«Zorba Quill»,Walnut Creek,«1985-03-04»,«X1234567»⏎«Ivo»,Bonn,«4.5.1990»,«C01X00T47»
    | Vorname | Nachname | Straße | Ort |⏎|---|---|---|---|⏎| «Ole» | «Koch» | «Rosenhag 4» | Kiel |
    姓名⇥部门⇥生日⏎«仇英»⇥销售⇥«1990/3/5»
    Email⇥Product⇥City⇥Notes⏎«jo@example.com»⇥Rose Tea⇥Victoria⇥ask «Amy Lee»⏎«bo@example.com»⇥Ruby Max⇥Charlotte⇥ok
    name;score⏎«Anna»;3⏎«Xiomara»;4⏎«Tom Price»;5
    {"first_name": "«ivo»", "lastName": "«Page»", "address": {"street": "«Rosenhag 4»", "city": "Kiel"}}
    customer:⏎  name: «Quill, Anna»⏎  plan: Gold⏎  bank_account: «12345678»
    attendees:⏎  - «Anna Schmidt»⏎  - «Zorba Quill»
    Name: «Zorba Quill» Phone: «415-555-0121»
    | Field | Value |⏎|---|---|⏎| Surname | «Quill» |⏎| Plan | Gold |
    <surname>«Quill»</surname>
    Full name⏎«Zorba Quill»⏎Date of birth⏎«3 March 1985»
"""
DICTATED = """
    I live at «forty two Baker Street apartment four»
    my date of birth is the «third of March nineteen eighty five»
    my passport number is «X one two three four five six seven»
    my account number is «one two three four five six seven eight nine»
    my name is «anna schmidt», spelled «S-C-H-M-I-D-T»
    ich wohne in der «Hauptstraße zwölf»
    geboren am «dritten März neunzehnhundertfünfundachtzig»
    meine Kontonummer ist «fünf drei zwo null eins drei null»
    我的生日是«一九九零年三月五日»，住在«中山路一百二十号»
"""
HARMLESS = """
    What did Einstein publish?
    Anna and Tom will review it, and I'll ask Mark Price on Monday
    the customer wants a refund, and Customer Success agrees
    the customer called Monday, and CPR training is on the 14th
    our client Acme Corp uses MS Word; it takes 20 ms Max
    the birthday party is on 3 March 2027
    my passport expires on 12/03/2031
    it is a 2 lane road, a 10 minute walk, and I have a 500 GB Hard Drive
    Spring 2027 brings Engineering 101 and Windows 11 Software Center
    Wir sind auf Platz 3, am Montag 12 Uhr, Arbeitsplatz 4 ist frei
    the IP address is 10.0.0.1 and account 12345678 is locked
    name: Build Docker Image⏎steps:⏎  - name: checkout⏎    address: 0x7ffe12
    steps:⏎  - name: Run Tests⏎  - name: Setup Node⏎  - name: Lint Markdown
    Herr der Ringe, and a Sr. Product Manager
    name,price⏎Blue Widget,3⏎Gadget,4
    def greet(first_name: str, last_name=last_name):
    客户反映无法登录，我知道5号开会，这位先生很高兴，3月5日生效
    お客様、お疲れ様です
"""


@pytest.mark.parametrize("case", lines(ADDRESSES), ids=ascii)
def test_the_street_number_and_flat_are_found_and_the_town_is_left(case):
    check(case, "STREET_ADDRESS")


@pytest.mark.parametrize("case", lines(BIRTH_DATES), ids=ascii)
def test_only_dates_of_birth_are_found(case):
    check(case, "BIRTH_DATE")


@pytest.mark.parametrize(("kind", "case"), IDS, ids=ascii)
def test_ids_and_accounts_are_known_by_a_label_or_a_checksum(kind, case):
    check(case, kind)


@pytest.mark.parametrize("case", lines(NAMES), ids=ascii)
def test_introduced_names_are_found(case):
    check(case, "PERSON")


@pytest.mark.parametrize("case", lines(RECORDS), ids=ascii)
def test_headings_keys_and_neighbours_give_values_away(case):
    check(case)


@pytest.mark.parametrize("case", lines(DICTATED), ids=ascii)
def test_dictated_values_are_found(case):
    check(case, voice=True)


@pytest.mark.parametrize("case", lines(HARMLESS), ids=ascii)
def test_ordinary_talk_and_code_stay(case):
    check(case)


def test_a_wrong_checksum_needs_a_label():
    check("请查110105194912310021的记录")
    check("身份证«110105194912310021»", "CN_NATIONAL_ID")


def test_only_ids_are_hidden_for_good():
    text = "Mr Quill, 12 Mill Road, born 3 May 1980, account number 12345678, passport X1234567"
    assert {each.type: each.treatment for each in default_detector().find(text)} == {
        "PERSON": "placeholder",
        "STREET_ADDRESS": "placeholder",
        "BIRTH_DATE": "placeholder",
        "BANK_ACCOUNT": "placeholder",
        "PASSPORT": "hide",
    }


PIECES = sorted(
    {
        piece
        for block in (ADDRESSES, BIRTH_DATES, NAMES, RECORDS, DICTATED)
        for case in lines(block)
        for piece in case.replace("«", " ").replace("»", " ").split(" ")
    }
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES) | st.sampled_from([" ", " ", "\n", ",", ":", "İ", '"']), max_size=14),
    st.booleans(),
)
def test_findings_in_any_mixture_lie_in_the_text_in_order(pieces, voice):
    for text in ("".join(pieces), " ".join(pieces)):
        done = 0
        for finding in default_detector().find(text, voice=voice):
            assert done <= finding.start < finding.end <= len(text)
            done = finding.end
