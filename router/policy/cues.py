"""What the classifier looks for, in English and Chinese."""

from dataclasses import dataclass

from router.policy.choice import TaskType

MIDDLE = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class Cue:
    """Evidence for a type. A type needs a weight of 1 in all, so a weaker cue needs company."""

    name: str
    type: TaskType
    weight: float
    complexity: float  # of a short prompt that has it
    phrases: str = ""  # separated by commas; English ones match whole words, in any case
    marks: tuple[str, ...] = ()  # matched exactly
    instruction: bool = False  # at the start of a prompt, it outweighs what the material below says
    longest: int | None = None  # in a prompt of more characters it is only a passing mention


# Found by shape, not by phrase.
ARITHMETIC = Cue("plain arithmetic", "maths", 4, 0.15)
FORMULA = Cue("a formula", "maths", 0.5, 0.6)
NUMBERS = Cue("several numbers", "maths", 0.4, 0.55)
CHOICES = Cue("multiple choice", "question", 1, 0.5)
GREETING = Cue("a greeting", "other", 1, 0.1)

# fmt: off
CUES = (
    Cue("source code", "code", 2, 0.6,
        marks=("```", "\ndef ", "):\n    ", "(self", ") {\n", ");\n}", ") =>", "#include", "</div>",
               "SELECT *", "Traceback (")),
    Cue("a request for code", "code", 2, 0.55, instruction=True, phrases=
        "write a function, write a program, write a script that, write code, write the code, "
        "implement a function, create a function, complete the function, python function, python script, "
        "python code, to python, to javascript, to typescript, javascript function, sql query, "
        "fix the bug, fix this bug, this code, following code, my code, code review, refactor, debug, "
        "unit test, unit tests, 写代码, 写一个函数, 写个函数, 编写函数, 实现一个函数, 写一个程序, "
        "编写程序, 写个脚本, 这段代码, 以下代码, 下面的代码, 重构, 单元测试"),
    Cue("a programming language or tool", "code", 1, 0.55,
        "python, javascript, typescript, golang, kotlin, haskell, php, sql, sqlite, postgresql, mysql, "
        "html, css, powershell, regex, regular expression, dockerfile, kubernetes, git, django, numpy, "
        "pytorch, nodejs, node js, in rust, bash script, shell script, stack trace, segfault, "
        "syntax error, 代码, 编程, 正则表达式, 编译器",
        marks=("C++", "c++", "C#")),
    Cue("a data structure or algorithm", "code", 1, 0.6,
        "linked list, binary tree, binary search, hash map, hashmap, hash table, quicksort, merge sort, "
        "time complexity, dynamic programming, 链表, 二叉树, 哈希表, 快速排序, 二分查找, 时间复杂度, "
        "动态规划"),
    Cue("programming terms", "code", 0.4, 0.55,
        "function, code, bug, script, algorithm, api, array, compile, compiler, implement, "
        "recursion, recursive, boolean, endpoint, database, java, rust, react, component, bash, docker, "
        "pandas, dataframe, 函数, 算法, 脚本, 数组, 接口, 报错, 递归, 数据库, 调试"),

    Cue("a proof", "maths", 1.5, 0.85, instruction=True, phrases=
        "prove that, prove or disprove, prove the following, by induction, by contradiction, 求证, 试证, "
        "请证明, 证明：, 证明:, 证明对, 证明存在, 归纳法, 反证法"),
    Cue("mathematical terms", "maths", 1, 0.65,
        "equation, equations, polynomial, integers, theorem, lemma, eigenvalue, eigenvalues, "
        "derivative of, integral of, logarithm, square root, prime numbers, primes, divisible, modulo, "
        "probability that, expected value, solve for, quadratic, hypotenuse, factorial, permutations, "
        "irrational number, 方程, 不等式, 多项式, 定理, 引理, 导数, 定积分, 微积分, 矩阵, 概率, 质数, "
        "素数, 整除, 数列, 正整数, 无理数, 求解",
        marks=("\\frac", "\\sum", "\\int", "\\sqrt", "∫", "∑", "√")),
    Cue("a puzzle", "maths", 1, 0.7,
        "puzzle, riddle, brain teaser, brainteaser, deduce, syllogism, always lies, always lie, "
        "tells the truth, logically follows, sudoku, 谜题, 谜语, 逻辑推理, 逻辑题, 脑筋急转弯, 说真话, "
        "说假话, 数独"),
    Cue("a quantity to work out", "maths", 0.6, 0.55,
        "how many, how much, how long, how far, how old, how fast, calculate, compute, solve, simplify, "
        "what percent, what percentage, what fraction, find the, the value of, 多少, 几个, 几只, 几天, "
        "多久, 计算, 求出"),
    Cue("terms of measure", "maths", 0.25, 0.55,
        "in total, altogether, twice as, times as, sum of, remainder, ratio, triangle, radius, "
        "perimeter, integer, matrix, probability, 一共, 总共, 三角形, 面积, 半径, 证明"),

    Cue("a translation", "translation", 1.5, 0.35, instruction=True, phrases=
        "translate, translation of, how do you say, into english, into chinese, into french, "
        "into spanish, into german, into japanese, 翻译, 译成, 译为, 英译中, 中译英, 用英语怎么说, "
        "用英文怎么说"),
    Cue("a summary", "summary", 1.5, 0.35, instruction=True, phrases=
        "summarize, summarise, summary of, a summary, tl dr, tldr, key points, main points, "
        "key takeaways, condense, recap, 总结, 摘要, 概括, 概述, 要点, 提炼"),
    Cue("a piece of writing", "writing", 1, 0.45, instruction=True, phrases=
        "essay, poem, haiku, sonnet, limerick, short story, a story, blog post, cover letter, "
        "write a letter, write an email, a speech, slogan, tagline, lyrics, screenplay, press release, "
        "product description, draft a, draft an, compose a, 写一篇, 写一首, 写一封, 撰写, 起草, 作文, "
        "文案, 演讲稿, 写一个故事, 续写"),
    Cue("an edit", "writing", 1.2, 0.35, instruction=True, phrases=
        "rewrite, rephrase, paraphrase, proofread, reword, fix the grammar, correct the grammar, 改写, "
        "润色, 校对, 修改病句"),

    Cue("analysis", "research", 1, 0.65, instruction=True, phrases=
        "analyze, analyse, compare, critique, investigate, literature review, pros and cons, trade offs, "
        "tradeoffs, state of the art, cite sources, research the, assess the, design a, design an, 分析, "
        "调研, 综述, 对比, 优缺点, 利弊, 评估, 设计一个"),
    Cue("work with tools", "agentic", 1.5, 0.65, instruction=True, phrases=
        "use the tool, use the tools, using the tools, use your tools, call the tool, search the web, "
        "attached file, attached files, read the file, run the command, run the tests, 调用工具, "
        "使用工具, 联网搜索, 读取文件, 执行命令, 附件"),

    Cue("a look-up", "question", 1, 0.2, longest=120, phrases=
        "capital of, population of, who wrote, who invented, who discovered, who painted, who founded, "
        "what year, which year, when was, when did, stand for, synonym, synonyms, antonym, plural of, "
        "definition of, how do you spell, 首都, 哪一年, 是谁发明, 作者是谁, 是什么意思, 同义词, 近义词, "
        "反义词"),
    Cue("labelling or extraction", "question", 1.5, 0.25, instruction=True, phrases=
        "classify, categorize, categorise, the sentiment of, its sentiment, positive or negative, "
        "spam or, extract the, extract all, label the, label this, 分类为, 进行分类, 情感倾向, 情感分析, "
        "正面还是负面, 提取出, 抽取出, 请提取"),
    Cue("a request to explain", "question", 1, 0.45,
        "explain, describe, why does, why do, why is, why are, how does, how do i, how can i, "
        "difference between, which of the following, 解释, 为什么, 如何, 怎么, 什么是, 区别, 介绍一下, "
        "下列"),
)

# These move the complexity of any type, each once.
HARDER = Cue("a call for depth", "other", 0, 0.15,
    "step by step, rigorous, rigorously, in depth, comprehensive, edge cases, optimize, optimise, optimal, "
    "thread safe, concurrency, distributed, architecture, justify, formally, "
    "逐步, 一步一步, 严格, 严谨, 深入, 详细, 全面, 优化, 并发, 分布式, 架构")
EASIER = Cue("a call for brevity", "other", 0, -0.05,
    "briefly, one word, one sentence, one line, yes or no, 简要, 简短, 一句话, 一个词")

# The whole prompt, not a part of it.
GREETINGS = frozenset((
    "hi", "hello", "hey", "hi there", "hello there", "thanks", "thank you", "good morning", "say hello",
    "how are you", "你好", "您好", "谢谢", "早上好", "在吗",
))
# fmt: on
