;; SPDX-License-Identifier: GPL-2.0
;; Lazy sequences, persistent maps, multimethods, the printer and eval, until killed.
(require '[clojure.string :as string])

(defmulti weigh class)
(defmethod weigh String [word] (count word))
(defmethod weigh Long [number] (mod number 7))

(defn commonest [text]
  (->> (string/split text #"\W+") (map string/lower-case) frequencies (sort-by val >) (take 20)))

(loop [round 0]
  (let [text (pr-str (for [i (range 300)] {:key i :square (* i i) :name (str "w" (mod i 37))}))]
    (reduce + (map weigh (flatten (commonest text))))
    (count (read-string text))
    (eval `(let [f# (fn [x#] (+ x# ~round))] (f# 1)))
    (when (zero? round) (println "ready"))
    (recur (inc round))))
