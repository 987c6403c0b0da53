def window_sums(values, width):
    sums = []
    for start in range(len(values) - width):
        sums.append(sum(values[start : start + width]))
    return sums


def count_vowels(text):
    count = 0
    for letter in text.lower():
        if letter in "aeiou":
            count += 1
    return count
