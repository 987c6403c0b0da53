def window_sums(values, width):
    sums = [sum(values[:width])]
    for end in range(width, len(values)):
        sums.append(sums[-1] + values[end] - values[end - width])
    return sums


def count_vowels(text):
    return len([letter for letter in text if letter in "aeiouAEIOU"])
