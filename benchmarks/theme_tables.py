"""The accuracy of themes, beside MiniLM with k-means, BERTopic on the same vectors, and TF-IDF with NMF."""

import warnings

import frame_scores
import numpy as np
import pandas as pd
import theme_scores as scores
from bertopic import BERTopic
from peers import minilm_vectors
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
from tables import main
from umap import UMAP

import mcx
from mcx.evaluation.table import Table

PEERS = ("MiniLM, k-means", "BERTopic", "TF-IDF, NMF")


def peers_clusters(texts, count):
    """Each peer's cluster for each text. BERTopic's outliers join their nearest topic, which scores better."""
    vectors = minilm_vectors(texts)
    reduction = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0)
    topics = BERTopic(
        umap_model=reduction, nr_topics=count + 1, min_topic_size=min(10, len(texts) // (8 * count) + 3)
    )
    found = topics.fit_transform(texts, vectors)[0]
    if -1 in found:
        found = topics.reduce_outliers(texts, found, strategy="embeddings", embeddings=vectors)
    weights = TfidfVectorizer(stop_words="english", sublinear_tf=True, min_df=2).fit_transform(texts)
    parts = NMF(count, init="nndsvda", max_iter=400, random_state=0).fit_transform(weights)
    return (
        KMeans(count, n_init=10, random_state=0).fit_predict(vectors),
        np.array(found),
        parts.argmax(axis=1),
    )


def with_means(groups, row_of):
    """A row for each corpus, and the mean of the development ones and of the reported ones."""
    rows = []
    for names, label in zip(groups[::-1], ("", " (development)"), strict=True):
        figures = [row_of(name) for name in names]
        rows += [[name + label, *row] for name, row in zip(names, figures, strict=True)]
        rows.append([f"**Mean{label}**", *np.mean(figures, axis=0).tolist()])
    return rows


def short_text_table(data):
    def row_of(name):
        texts, labels = scores.short_texts(data, name)
        names = sorted(set(labels))
        clusters = mcx.ThemeModel(len(names)).fit_predict(texts), *peers_clusters(texts, len(names))
        nearest_name = np.array(names)[(minilm_vectors(texts) @ minilm_vectors(names).T).argmax(axis=1)]
        framed = mcx.ThemeModel(0, names).fit_predict(texts), nearest_name
        return [
            *(scores.nmi(labels, each) for each in clusters),
            *(scores.frame_f1(labels, each) for each in framed),
        ]

    columns = ["Texts", "NMI: mcx", *PEERS, "Frame F1: mcx", "MiniLM, nearest name"]
    note = "NMI is with the number of themes given, and frame F1 is macro-F1 from the topics' names alone."
    return Table(
        "Short texts with people's topic labels, %", columns, with_means(scores.SHORT_TEXTS, row_of), note
    )


def reason_table(data):
    def of_peers(reasons, texts, rows):
        clusters = peers_clusters(texts, scores.LARGEST_THEMES)
        return [
            scores.reason_f1(reasons, [set(rows[each == label]) for label in np.unique(each)])
            for each in clusters
        ]

    def row_of(name):
        texts, reasons = scores.reviews(data, name)
        result = mcx.analyze(texts, opinions=False)
        ours = scores.reason_f1(
            reasons, [theme.rows("complaint") for theme in result.themes().ranked("complaint")]
        )
        complaints = result.to_dataframe(statements=True).query("kind == 'complaint' and not general")
        helped = of_peers(reasons, complaints["text"].tolist(), complaints["row"].to_numpy())
        return [ours, *of_peers(reasons, texts, np.arange(len(texts))), *helped]

    columns = ["Reviews", "mcx", *PEERS, *(f"{peer}, on mcx's complaints" for peer in PEERS)]
    note = (
        f"Each of the {scores.LARGEST_THEMES} largest complaint themes takes the reason that is commonest among"
        " its reviews, those that share one are joined, and F1 is averaged over the"
        f" {scores.LARGEST_LABELS} largest reasons. The peers make 25 clusters, of the raw reviews and then of the"
        " complaint statements that mcx finds. The bundled models saw the texts of ROAST's training splits, and"
        " none of its labels."
    )
    return Table("Reason F1, from raw reviews, %", columns, with_means(scores.REVIEWS, row_of), note)


def partial_frame_table(data):
    note = (
        "Each frame holds two of a corpus's topics, by their names alone, and other themes are discovered beside it."
        " A text is right if people gave it that topic. Banking77's 77 topics are much alike, and twelve are scored."
        " The first six rows were seen once before the last setting was chosen, so they are not strictly held out."
    )
    rows = with_means(frame_scores.CORPORA, lambda name: frame_scores.partial_frames(data, name))
    return Table("Frames that name only a few topics, %", ["Texts", "Precision", "Recall", "F1"], rows, note)


def stability_table(data):
    files = {"A storage app": ("drive_app.csv.gz", "content"), "Rental firms": ("trustpilot.csv.gz", "body")}
    rows = []
    for name, (file, column) in files.items():
        texts = pd.read_csv(data / "exports" / file)[column].tolist()
        halves = [mcx.Analyzer(opinions=False).fit(texts[first::2]) for first in (0, 1)]
        seeds = [mcx.Analyzer(opinions=False, seed=seed).fit(texts) for seed in (0, 1)]
        rows.append([name, len(texts), scores.recurring(halves, texts), scores.recurring(seeds, texts)])
    note = (
        "Both fits are run on the whole file. A problem recurs if the other fit's top 10 have one whose reviews overlap"
        " its own with an F1 of 0.5 or more. The seed chooses the sample, so it matters only above 10,000 reviews."
        " Development figures."
    )
    return Table(
        "How many of the top 10 problems recur", ["File", "Reviews", "Two halves", "Two seeds"], rows, note
    )


def tables(data):
    warnings.simplefilter("ignore")
    yield short_text_table(data)
    yield reason_table(data)
    yield partial_frame_table(data)
    yield stability_table(data)


if __name__ == "__main__":
    main(tables)
