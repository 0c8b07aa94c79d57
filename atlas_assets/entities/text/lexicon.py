"""Words that say what kind of name they start, follow or belong to. All in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _names(text: str) -> tuple[str, ...]:
    return tuple(" ".join(name.split()) for name in text.split(";"))


OF = _words("de da do das dos d' d’")
CONNECTORS = OF | _words("e em no na nos nas para a o as os à ao às aos sobre contra com por pela pelo sem &")
ARTICLES = _words("o a do da no na ao à pelo pela")
# Every agency has these, so the name alone does not say whose it is.
UNITS = _words("""diretoria coordenação coordenadoria gerência divisão departamento superintendência subsecretaria
    ouvidoria corregedoria assessoria núcleo gabinete delegacia turma vara seção auditoria""")
_HEADS = {
    "ORG": """ministério secretaria agência instituto fundação universidade faculdade conselho comissão comitê
        tribunal supremo superior câmara senado assembleia assembléia procuradoria defensoria controladoria advocacia
        polícia banco caixa empresa companhia associação federação confederação sindicato organização centro serviço
        escola hospital museu laboratório observatório fundo cooperativa autoridade academia sociedade embaixada
        consulado prefeitura governo presidência receita tesouro comando exército marinha força corpo guarda
        construtora consórcio ordem partido corte biblioteca""",
    "POLICY": "programa plano política estratégia pacto projeto sistema bolsa auxílio benefício cadastro campanha",
    "EVENT": """conferência congresso encontro seminário fórum simpósio cúpula copa jogos olimpíada olimpíadas
        campeonato festival feira semana jornada mostra bienal prêmio operação exame concurso censo""",
    "LAW": "lei código estatuto constituição regimento consolidação convenção",
    "LOC": "parque palácio bacia baía ilha floresta reserva esplanada aeroporto",
    # The name that follows these is not a person's or a town's.
    "": "rua avenida av praça sala auditório edifício rodovia teatro são santa santo dom",
}
HEADS = {word: kind for kind, words in _HEADS.items() for word in words.split()} | dict.fromkeys(UNITS, "ORG")
GOVERNMENTS = _words("prefeitura município estado governo cidade comarca")
# A head followed only by these names no particular thing.
GENERIC = _words("""nacional federal estadual municipal distrital regional geral executiva executivo especial
    internacional brasileiro brasileira técnico técnica gestor complementar ordinária orgânica superior anual
    interno""")
COMPANY_ENDINGS = _words("ltda eireli s.a s.a. s/a")
ROLES = _words("""presidente presidenta vice-presidente ministro ministra min secretário secretária diretor diretora
    diretor-geral diretora-geral governador governadora prefeito prefeita senador senadora deputado deputada vereador
    vereadora embaixador embaixadora professor professora pesquisador pesquisadora coordenador coordenadora
    superintendente reitor reitora procurador procuradora desembargador desembargadora des juiz juíza relator relatora
    rel conselheiro conselheira general almirante brigadeiro coronel delegado delegada sr sra dr dra senhor senhora""")
SPEECH = _words("""disse afirmou afirma explicou explica destacou destaca ressaltou ressalta declarou comentou conta
    contou avaliou avalia completou concluiu pontuou frisou reforçou""")
# Capitalised only because a sentence starts.
STARTERS = (
    CONNECTORS
    | ROLES
    | _words("""um uma segundo conforme já até após desde entre durante como além também mas
    se que ao este esta esse essa neste nesta nesse nessa ainda assim quando enquanto hoje ontem foto fotos fonte
    janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro""")
)
NOT_ACRONYMS = _words("""cpf cnpj cep rg pdf pib ia ti tv uf km led gps dna rna hiv uti app ceo faq url ii iii iv vi
    vii viii ix xi xii xiii xiv xv xvi xvii xviii xix xx xxi ong ead pix br us""")
FIRST_NAMES = _words("""adriana adriano alan alberto alessandra alessandro alex alexandre alfredo alice aline
    aloizio álvaro amanda ana anderson andré andrea andréa andreia angela ângela anielle antonio antônio antônia
    arnaldo arthur artur augusto bárbara beatriz benedito bernardo bianca bruna bruno caio camila camilo carla carlos
    carmen cármen carolina caroline cássio catarina cecília célia celso cesar césar cícero cíntia clarice claudia
    cláudia claudio cláudio cleber cristiane cristiano cristina daniel daniela daniele danielle danilo dario davi david
    débora denise diego dilma diogo douglas edson eduarda eduardo elaine eliana eliane elias elisa elizabeth emerson
    enrique eric érica erika ernesto esther eugênio everton fabiana fabiano fabio fábio fabrício fátima felipe fernanda
    fernando filipe flavia flávia flavio flávio francisca francisco frederico gabriel gabriela geraldo gilberto gilmar
    gilson giovanna gisele gleisi guilherme gustavo helder helena hélio heloísa henrique hugo humberto igor isabel
    isabela ivan izabel jader jair janaína jaqueline jean jefferson jerônimo jéssica joana joão joaquim joel john
    jonas jorge jose josé juan julia júlia juliana juliano julio júlio juscelino karina kátia larissa laura leandro
    leila leonardo letícia lígia lilian lívia lorena luana lucas lucia lúcia luciana luciano lúcio luis luís luisa
    luísa luiz luiza macaé manoel manuel manuela marcela marcelo marcia márcia marcio márcio marco marcos marcus
    margareth maria mariana marília marina mario mário marta mateus matheus mauricio maurício mauro michel michele
    michelle miguel milton miriam mônica murilo natália nelson nilton nísia orlando oscar osvaldo oswaldo otávio pablo
    patricia patrícia paula paulo pedro priscila rafael rafaela raimundo raquel raul regina reginaldo reinaldo renan
    renata renato ricardo rita roberta roberto robson rodolfo rodrigo rogério romeu rômulo ronaldo rosa rosana
    rosângela rubens rui samuel sandra sandro sara sebastião sergio sérgio sidney silvana silvia sílvia silvio sílvio
    simone sofia solange sonia sônia sueli suzana tânia tarcísio tatiana teresa tereza thais thaís thiago tiago tomás
    valdir valéria valter vanessa vera vicente victor vinicius vinícius vitor vítor viviane wagner waldez walter
    wellington wesley william wilson wolney yuri""")

CAPITALS = _words("""1100205 1200401 1302603 1400100 1501402 1600303 1721000 2111300 2211001 2304400 2408102 2507507
    2611606 2704302 2800308 2927408 3106200 3205309 3304557 3550308 4106902 4205407 4314902 5002704 5103403 5208707
    5300108""")
# What every text takes for granted and no collected register lists. After `=` come other names for it.
COMMON = {
    "LOC": _names("""Brasil; África; África do Sul; Alemanha; América Latina; América do Sul; Angola; Arábia Saudita;
        Argentina; Ásia; Austrália; Áustria; Bélgica; Bolívia; Cabo Verde; Canadá; Caribe; Chile; China; Colômbia;
        Coreia do Sul; Costa Rica; Cuba; Dinamarca; Egito; Emirados Árabes Unidos; Equador; Espanha;
        Estados Unidos = Estados Unidos da América = EUA; Etiópia; Europa; Finlândia; França; Grécia; Guatemala; Guiana;
        Guiné-Bissau; Haiti; Honduras; Índia; Indonésia; Irã; Irlanda; Israel; Itália; Japão; Líbano; Malásia; Marrocos;
        México; Moçambique; Nigéria; Noruega; Nova Zelândia; Países Baixos = Holanda; Palestina; Panamá; Paraguai; Peru;
        Polônia; Portugal; Quênia; Reino Unido; República Dominicana; Rússia; Singapura; Suécia; Suíça; Suriname;
        Tailândia; Turquia; Ucrânia; Uruguai; Venezuela; Vietnã; Amazônia; Amazônia Legal; Cerrado; Pantanal; Caatinga;
        Mata Atlântica; Nordeste; Sudeste; Centro-Oeste"""),
    "ORG": _names("""Congresso Nacional; Senado Federal = Senado; Câmara dos Deputados; Supremo Tribunal Federal = STF;
        Superior Tribunal de Justiça = STJ; Tribunal Superior Eleitoral = TSE; Tribunal Superior do Trabalho = TST;
        Superior Tribunal Militar = STM; Tribunal de Contas da União = TCU; Conselho Nacional de Justiça = CNJ;
        Ministério Público Federal = MPF; Polícia Federal = PF; Polícia Rodoviária Federal = PRF; Forças Armadas;
        Receita Federal = Receita Federal do Brasil; Organização das Nações Unidas = Nações Unidas = ONU; Mercosul;
        Justiça Federal; Justiça Eleitoral; Justiça do Trabalho; Justiça Militar;
        União Europeia; Banco Mundial"""),
    "LAW": _names("Constituição Federal = Constituição = Constituição da República = Constituição Federal de 1988"),
    "POLICY": _names("""Sistema Único de Saúde = SUS; Bolsa Família; Minha Casa, Minha Vida = Minha Casa Minha Vida;
        Pé-de-Meia; Novo PAC; Mais Médicos; Farmácia Popular; Luz para Todos; Cadastro Único = CadÚnico"""),
}
UNION_NAMES = ("União", "Governo Federal", "Governo do Brasil")

# For comparing names, so without accents.
SUBDIVISIONS = _words("""administracao almoxarifado base chefia complexo consultoria delegacao distrito equipe
    escritorio estacao inspetoria missao parque representacao setor supervisao unidade""")
TRADE_WORDS = _words("""aerea aereas aereo agencia alimentacao alimentos artigos assessoria atacadista auto automoveis
    bar brasil brasileira brasileiras cafe cargas churrascaria combustiveis combustivel comercial comercio companhia
    comunicacao comunicacoes conservacao construcao construcoes construtora consultoria derivados digital distribuicao
    distribuidora editora eletrica eletricidade empreendimentos empresa energia engenharia equipamentos eventos
    exportacao grafica grupo hospitalares hoteis hotel hoteleira imobiliaria imoveis importacao industria informacao
    informatica internet lanchonete limpeza linhas locacao locacoes locadora lubrificantes marketing materiais
    medicamentos papelaria participacoes passageiros pecas petroleo posto postos pousada produtos propaganda
    publicidade representacoes restaurante restaurantes servico servicos sistemas solucoes supermercado supermercados
    taxi tecnologia telecom telecomunicacoes transporte transportes turismo tv varejista veiculos viagens""")
ABBREVIATIONS = {
    "cia": "companhia", "com": "comercio", "ind": "industria", "sta": "santa", "sto": "santo", "univ": "universidade",
    "dep": "departamento", "depto": "departamento", "sec": "secretaria", "mun": "municipal", "pref": "prefeitura",
}  # fmt: skip
