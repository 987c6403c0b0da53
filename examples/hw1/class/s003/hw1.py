def window_sums(values, width):
    last_start = len(values) - width
    return [sum(values[start : start + width]) for start in range(last_start + 1)]


def count_vowels(text):
    return sum(text.count(vowel) for vowel in "aeiou")
