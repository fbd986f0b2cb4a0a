"use strict";
{
  const form = document.getElementById("filter");
  const words = document.getElementById("words");
  const status = document.getElementById("status");
  const notice = document.getElementById("filtered");
  const operations = [...document.querySelectorAll("[data-status]")];

  const filter = () => {
    const wanted = words.value.toLowerCase().split(" ");
    for (const operation of operations) {
      const text = operation.textContent.toLowerCase();
      const hasStatus = status.value === "" || status.value === operation.dataset.status;
      operation.hidden = !(hasStatus && wanted.every((word) => text.includes(word)));
    }
    for (const section of document.querySelectorAll(".operations")) {
      const count = section.querySelectorAll("[data-status]:not([hidden])").length;
      section.querySelector(".count").textContent = count;
      section.hidden = count === 0;
    }
    const count = operations.filter((operation) => !operation.hidden).length;
    const shown = count + " of " + operations.length + " operations";
    document.getElementById("shown").value = shown;
    // A printout of a filtered page must not pass for the whole audit.
    notice.textContent = "Filtered: this copy shows " + shown + ".";
    notice.hidden = count === operations.length;
  };

  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  filter();
}
